/* What one cell says, in the spellings of programs, spreadsheets and people. Nothing here is
 * collective. */
#ifndef CB_DATA_FORMATS_TEXT_CELL_H
#define CB_DATA_FORMATS_TEXT_CELL_H

#include "data/formats/text/lines.h"

/* Bits, so that the traits of a column are those of its cells together. */
enum {
    CB_CELL_UNITLESS = 1 << 0,
    CB_CELL_PERCENT = 1 << 1,
    CB_CELL_DOLLARS = 1 << 2,
    CB_CELL_EUROS = 1 << 3,
    CB_CELL_POUNDS = 1 << 4,
    CB_CELL_YEN = 1 << 5,
    CB_CELL_BOOLEAN = 1 << 6,
    CB_CELL_GROUPED = 1 << 7,   /* with thousands separators */
    CB_CELL_ACCOUNTED = 1 << 8, /* negative by brackets or by a minus at the end */
    CB_CELL_EMPTY = 1 << 9,
    CB_CELL_NA = 1 << 10,
    CB_CELL_INFINITE = 1 << 11,
    CB_CELL_TEXT = 1 << 12,
    CB_CELL_AMBIGUOUS = 1 << 13, /* never from here: the file does not settle its decimal mark */
    CB_CELL_LIST = 1 << 14,      /* nor these three, which are kinds of text */
    CB_CELL_DATE = 1 << 15,
    CB_CELL_TOO_LONG = 1 << 16,

    CB_CELL_MONEY = CB_CELL_DOLLARS | CB_CELL_EUROS | CB_CELL_POUNDS | CB_CELL_YEN,
    CB_CELL_NUMBER = CB_CELL_UNITLESS | CB_CELL_PERCENT | CB_CELL_MONEY | CB_CELL_BOOLEAN,
    CB_CELL_MISSING = CB_CELL_EMPTY | CB_CELL_NA
};

/* The traits of a cell, given without its quotes. `value` is NAN unless it is a number. */
unsigned cb_read_cell(cb_span cell, char mark, double *value);

/* Its traits under whichever decimal mark makes it a number. */
unsigned cb_cell_traits(cb_span cell);

/* Whether it is a vector, as Python, NumPy, PyTorch, JSON and PostgreSQL write one. */
bool cb_is_list_of_numbers(cb_span cell, bool needs_brackets);

/* Whether a cell that is missing among numbers is so among words too, where "none" is a value. */
bool cb_is_missing_word(cb_span cell);

/* Whether it is #N/A, #DIV/0! or the like, and so no comment. */
bool cb_is_spreadsheet_error(cb_span cell);

/* For the formats that programs write: a bare finite number, or NAN for a missing one if such rows
 * are to be dropped. Refuses the line otherwise. */
bool cb_read_value(cb_lines *lines, cb_span word, double *value);

#endif

/* A record of delimited text is a line, or several where a quoted cell holds line breaks. Nothing
 * here is collective. */
#ifndef CB_DATA_FORMATS_TEXT_RECORD_H
#define CB_DATA_FORMATS_TEXT_RECORD_H

#include "data/formats/text/lines.h"

enum {
    CB_BLANKS = ' ', /* as a delimiter: any run of spaces and tabs */
    CB_WHOLE_LINE = '\n'
};

typedef enum cb_record_kind {
    CB_RECORD_EMPTY,
    CB_RECORD_COMMENT, /* or a ruled line, or a code fence */
    CB_RECORD_CELLS
} cb_record_kind;

/* Says what the current line begins. If it is cells, makes it the whole record, less any comment at
 * its end. Refuses a quote that is not closed. */
cb_record_kind cb_record_complete(cb_lines *lines, char delimiter);

/* Whether a line starts with #, % or //, and is not a row for all that. */
bool cb_is_comment(cb_span line, char delimiter);

/* Walks over the cells of a record. */
typedef struct cb_cells {
    cb_span rest;
    char delimiter;
    bool is_done;
    char quote; /* around the last cell: " or ', or 0 */
} cb_cells;

static inline cb_cells cb_cells_of(cb_span record, char delimiter) {
    return (cb_cells){.rest = delimiter == CB_BLANKS ? cb_span_trim(record) : record,
                      .delimiter = delimiter};
}

/* The next cell, without its quotes and the blanks around it; doubled quotes stay doubled. */
bool cb_cells_next(cb_cells *cells, cb_span *cell);

/* Writes a cell as a string on one line, with its inner quotes as they are meant, and returns where
 * the next may go. It takes at most one byte more than the cell. */
char *cb_copy_cell(cb_span cell, char quote, char *out);

/* "commas", "blanks". */
const char *cb_delimiter_name(char delimiter);

#endif

/* Delimited text between its two phases: delimited.c opens it, and table_read.c reads it. */
#ifndef CB_DATA_FORMATS_TEXT_TABLE_H
#define CB_DATA_FORMATS_TEXT_TABLE_H

#include "data/formats/text/decimal_mark.h"
#include "data/formats/text/row_index.h"

/* What the first pass counts, after the votes on the decimal mark. */
enum {
    CB_TABLE_COMMENTS = CB_VOTES,
    CB_TABLE_COMMENTS_LIKE_ROWS,
    CB_TABLE_EMPTY_ROWS,
    CB_TABLE_HEADERS,
    CB_TABLE_TOTALS,
    CB_TABLE_COUNTS
};
_Static_assert((int)CB_TABLE_COUNTS <= (int)CB_TALLY_COUNTS, "the tally is too small");

typedef struct cb_table {
    char delimiter;
    size_t columns;
    cb_decimal_mark decimal;
    bool needs_votes;       /* the sample did not settle the decimal mark */
    cb_span header;         /* to know it when it comes again; empty if there is none */
    int64_t sure_line;      /* of the first row beyond doubt; those above it may be titles */
    bool starts_with_text;  /* the first column */
    bool has_inner_totals;  /* so a last row called "total" is no footer */
    bool has_rows_of_words; /* so a full line of words is no footer either */
    cb_row_index index;
} cb_table;

/* Local. A cb_line_classifier whose rules are a cb_table. */
cb_line_kind cb_table_classify(const void *rules, cb_lines *lines, cb_tally *tally);

/* Local. Whether a record's first cell with anything in it says "Total" or the like. */
bool cb_is_total_row(cb_span record, char delimiter);

/* Collective. The format's `read`. */
cb_status cb_table_read(cb_context *context, cb_source *source, cb_sink *sink);

#endif

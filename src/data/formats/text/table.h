/* Delimited text between its two phases: delimited.c opens it, and table.c reads it. */
#ifndef CB_DATA_FORMATS_TEXT_TABLE_H
#define CB_DATA_FORMATS_TEXT_TABLE_H

#include "data/formats/text/decimal_mark.h"
#include "data/formats/text/survey.h"

typedef struct cb_table {
    char delimiter;
    size_t columns;
    cb_decimal_mark decimal;
    bool needs_votes;      /* the sample did not settle the decimal mark */
    cb_span header;        /* to know it when it comes again; empty if there is none */
    int64_t sure_line;     /* of the first row beyond doubt; those above it may be titles */
    bool starts_with_text; /* the first column */
    bool has_inner_totals; /* so a last row called "total" is no footer */
    cb_survey survey;
} cb_table;

/* Collective. The format's `read`. */
cb_status cb_table_read(cb_context *context, cb_source *source, cb_sink *sink);

#endif

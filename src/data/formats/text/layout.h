/* How a table of delimited text is laid out: where its rows start, and what stands above them.
 * docs/input.md gives the rules. Nothing here is collective, but all ranks find the same. */
#ifndef CB_DATA_FORMATS_TEXT_LAYOUT_H
#define CB_DATA_FORMATS_TEXT_LAYOUT_H

#include "data/formats/text/sample.h"

typedef enum cb_header_kind {
    CB_HEADER_NONE,
    CB_HEADER_NAMES,
    CB_HEADER_SHORT, /* none for the first column, as R writes row names */
    CB_HEADER_COMMENT,
    CB_HEADER_NUMBERS
} cb_header_kind;

/* Its spans point into the sample. */
typedef struct cb_layout {
    cb_header_kind header_kind;
    cb_span header;
    int64_t header_line;
    size_t first_row;       /* among the sample's records */
    size_t first_sure;      /* the first that is a row beyond doubt */
    bool starts_with_words; /* the first row, which is one for all that */
    size_t columns;
    bool is_text[CB_SAMPLE_COLUMNS];
    bool is_filled[CB_SAMPLE_COLUMNS];
} cb_layout;

/* Warns of what it had to guess, and refuses what it cannot. May split the sample anew. */
cb_status cb_layout_find(cb_context *context, const cb_source *source, cb_sample *sample,
                         cb_layout *layout);

#endif

/* What a record holds in the columns that are numbers further down, which is how a header is told
 * from a row. Nothing here is collective. */
#ifndef CB_DATA_FORMATS_TEXT_HEADER_EVIDENCE_H
#define CB_DATA_FORMATS_TEXT_HEADER_EVIDENCE_H

#include "data/formats/text/layout.h"

typedef struct cb_header_evidence {
    size_t numbers;
    size_t quoted_numbers;
    size_t wholes; /* numbers that are nothing but digits, with or without a minus */
    size_t texts;
    size_t words; /* texts with a letter */
    size_t nas;
    size_t empties; /* but for the first column, which an index leaves unnamed */

    /* If the numbers are two or more wholes that rise evenly, by how much; else 0. */
    double step;
    double first;
    double last;
    double highest; /* of the wholes */
} cb_header_evidence;

/* Sets `is_text` and `is_filled` from the rows at and after record `first`. */
void cb_classify_columns(const cb_sample *sample, size_t first, cb_layout *layout);

cb_header_evidence cb_evidence_of(const cb_sample *sample, const cb_layout *layout, size_t record);

/* Whether the words that would make a record a header come again in their columns, as categories do
 * and names do not. */
bool cb_has_words_of_rows(const cb_sample *sample, const cb_layout *layout, size_t record);

typedef enum cb_header_guess {
    CB_IS_ROW,
    CB_LIKELY_ROW,
    CB_UNDECIDED,
    CB_LIKELY_HEADER,
    CB_IS_HEADER
} cb_header_guess;

/* Of a record that has numbers in it and no header above: pandas names columns 0, 1, 2, and people
 * name them after years or wavelengths. */
cb_header_guess cb_guess_header(const cb_sample *sample, const cb_layout *layout, size_t record);

#endif

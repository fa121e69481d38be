/* The search for a table's layout: find_layout.c finds the first row, and header.c what stands
 * above it. Records are known by their place in the sample. Nothing here is collective. */
#ifndef CB_DATA_FORMATS_TEXT_HEADER_H
#define CB_DATA_FORMATS_TEXT_HEADER_H

#include "data/formats/text/header_evidence.h"

typedef struct cb_search {
    cb_context *context;
    const char *path;
    bool lacks_header; /* as in cb_source */
    cb_sample *sample;
    cb_layout *layout;
} cb_search;

static inline long long cb_search_line(const cb_search *s, size_t record) {
    return s->sample->records[record].place.lines_before + 1;
}

static inline bool cb_search_fits(const cb_search *s, size_t record) {
    return cb_sample_fits(s->sample, &s->sample->records[record]);
}

static inline cb_header_evidence cb_evidence_at(const cb_search *s, size_t record) {
    return cb_evidence_of(s->sample, s->layout, record);
}

static inline bool cb_names_every_column(const cb_search *s, size_t record) {
    const cb_header_evidence seen = cb_evidence_at(s, record);
    return cb_search_fits(s, record) && seen.empties == 0 && seen.words > seen.numbers;
}

/* Sets the layout's header, which may turn out to be what was taken for the first row. */
cb_status cb_find_header(const cb_search *s);

#endif

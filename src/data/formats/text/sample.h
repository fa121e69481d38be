/* The first records of delimited text, from which its layout is worked out. Every rank does that
 * for itself, from the same bytes. Nothing here is collective. */
#ifndef CB_DATA_FORMATS_TEXT_SAMPLE_H
#define CB_DATA_FORMATS_TEXT_SAMPLE_H

#include "data/formats/text/record.h"

enum {
    CB_SAMPLE_RECORDS = 1000,
    CB_SAMPLE_COLUMNS = 1024 /* cells further right are only counted */
};

/* A record that is neither empty nor a comment. */
typedef struct cb_sampled {
    cb_span text;
    cb_text_place place;
    cb_span comment; /* the last comment between it and the record before, if any */
    bool follows_gap;
    size_t cells;
    size_t filled; /* up to the last cell that is not empty */
    size_t numbers;
    size_t weight; /* how much of it makes sense with this delimiter */
} cb_sampled;

typedef struct cb_sample {
    cb_span text;
    cb_text_place start;
    bool is_declared;    /* the delimiter, by a sep= line */
    bool has_categories; /* as in cb_source */

    char delimiter;
    cb_sampled records[CB_SAMPLE_RECORDS];
    size_t count;
    cb_text_place end; /* of the last record */
    size_t cells;      /* in a typical row */
    size_t width;      /* the same, less the empty ones that all such rows end with */
    bool is_wordy;     /* the rows have no numbers, or hardly any */
} cb_sample;

/* Reads on from `lines`, in whose buffer the sample stays, and finds the delimiter. */
void cb_sample_take(cb_lines *lines, cb_sample *sample);

/* Splits it again, at another delimiter. */
void cb_sample_split(cb_sample *sample, char delimiter);

/* Whether a record has the shape of a row. */
static inline bool cb_sample_fits(const cb_sample *sample, const cb_sampled *record) {
    return record->cells >= sample->width && record->filled <= sample->cells;
}

/* Whether a line is mostly numbers, whatever parts them. */
bool cb_looks_like_data(cb_span line);

#endif

/* The two passes over a text file. In the first the ranks count the rows of a byte range each, and
 * note some places on the way. A cursor then starts from the nearest of these to reach any row, and
 * knows its true line number. */
#ifndef CB_DATA_FORMATS_TEXT_ROW_INDEX_H
#define CB_DATA_FORMATS_TEXT_ROW_INDEX_H

#include "data/formats/text/lines.h"

typedef enum cb_line_kind {
    CB_LINE_SKIPPED,
    CB_LINE_ROW,
    CB_LINE_FOOTER /* a row, unless only its like follow */
} cb_line_kind;

enum {
    CB_TALLY_COUNTS = 12
};

/* What a format wants to know of the whole file. */
typedef struct cb_tally {
    int64_t counts[CB_TALLY_COUNTS]; /* summed over the ranks */
    int64_t highest;                 /* the most of any rank */
} cb_tally;

/* Says what the current line is, and may extend, trim or refuse it. The answer must depend on
 * nothing that came before. `tally` is NULL in the second pass. */
typedef cb_line_kind (*cb_line_classifier)(const void *rules, cb_lines *lines, cb_tally *tally);

typedef struct cb_index_entry {
    cb_text_place place;
    int64_t rows_before;
} cb_index_entry;

typedef struct cb_row_index {
    /* Set by the caller. */
    cb_line_classifier classify;
    const void *rules;
    cb_text_place start;

    /* The same on all ranks. */
    int64_t rows;
    int64_t footers;   /* left out of `rows` */
    int64_t last_line; /* where the last row starts */
    cb_tally tally;
    cb_index_entry *entries; /* in the source's pool */
    size_t entry_count;
} cb_row_index;

/* Collective. Rank 0 indexes a compressed file alone. Fails on all ranks alike, at the first line
 * that is refused. */
cb_status cb_row_index_build(cb_context *context, cb_source *source, cb_row_index *index);

/* Local. Adds ", 3 comment lines skipped" to the source's note, unless `count` is 0. */
void cb_note_skipped(cb_source *source, int64_t count, const char *thing);

typedef struct cb_cursor {
    cb_lines lines; /* holds the row; close it when done */
    int64_t row;
    int64_t first_row;
    int64_t end_row;
    int64_t report_at; /* the offset from which progress is next told */
    const cb_row_index *index;
} cb_cursor;

/* Local. Over the rows from `first_row` up to `end_row`. */
void cb_cursor_open(cb_cursor *cursor, cb_context *context, const cb_source *source,
                    const cb_row_index *index, int64_t first_row, int64_t end_row);

/* Local. False after the last row, and on failure. */
bool cb_cursor_next(cb_cursor *cursor);

#endif

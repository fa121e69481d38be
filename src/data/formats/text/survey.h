/* The two passes over a text file. In the survey the ranks count the rows of a byte range each, and
 * note some places on the way. A cursor then starts from the nearest of these to reach any row, and
 * knows its true line number. */
#ifndef CB_DATA_FORMATS_TEXT_SURVEY_H
#define CB_DATA_FORMATS_TEXT_SURVEY_H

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
typedef cb_line_kind (*cb_line_judge)(const void *rules, cb_lines *lines, cb_tally *tally);

typedef struct cb_landmark {
    cb_text_place place;
    int64_t rows_before;
} cb_landmark;

typedef struct cb_survey {
    /* Set by the caller. */
    cb_line_judge judge;
    const void *rules;
    cb_text_place start;

    /* The same on all ranks. */
    int64_t rows;
    int64_t footers;   /* left out of `rows` */
    int64_t last_line; /* where the last row starts */
    cb_tally tally;
    cb_landmark *landmarks; /* in the source's pool */
    size_t landmark_count;
} cb_survey;

/* Collective. Rank 0 surveys a compressed file alone. Fails on all ranks alike, at the first line
 * that is refused. */
cb_status cb_survey_run(cb_context *context, cb_source *source, cb_survey *survey);

/* Local. Adds ", 3 comment lines skipped" to the source's note, unless `count` is 0. */
void cb_note_skipped(cb_source *source, int64_t count, const char *thing);

typedef struct cb_cursor {
    cb_lines lines; /* holds the row; close it when done */
    int64_t row;
    int64_t first_row;
    int64_t end_row;
    const cb_survey *survey;
} cb_cursor;

/* Local. Over the rows from `first_row` up to `end_row`. */
void cb_cursor_open(cb_cursor *cursor, cb_context *context, const cb_source *source,
                    const cb_survey *survey, int64_t first_row, int64_t end_row);

/* Local. False after the last row, and on failure. */
bool cb_cursor_next(cb_cursor *cursor);

#endif

/* A loop over a shard's rows that tells its progress and ends early after a signal:
 *
 *     cb_pace pace = cb_pace_over(context, "measuring the rows", rows);
 *     for (size_t i = 0; cb_goes_on(&pace, i); i++) ...
 *     CB_TRY(cb_stop_if_signalled(context));
 *
 * Both functions are local. The last line must come before anything trusts what the loop found. */
#ifndef CB_DATA_PACE_H
#define CB_DATA_PACE_H

#include "data/shard.h"

enum {
    CB_VALUES_BETWEEN_LOOKS = 1 << 18
};

typedef struct cb_pace {
    cb_context *context;
    const char *task;
    size_t rows;
    size_t stride;
    size_t next_look;
} cb_pace;

static inline cb_pace cb_pace_over(cb_context *context, const char *task, const cb_rows *rows) {
    const size_t length = rows->count > 0 ? cb_row_start(rows, rows->count) / rows->count : 0;
    return (cb_pace){context, task, rows->count, CB_VALUES_BETWEEN_LOOKS / (length + 1) + 1, 0};
}

static inline bool cb_goes_on(cb_pace *pace, size_t row) {
    if (row < pace->next_look || row == pace->rows) {
        return row < pace->rows;
    }
    pace->next_look = row + pace->stride;
    cb_progress(pace->context, pace->task, (double)row / (double)pace->rows);
    return !cb_is_signalled(pace->context);
}

#endif

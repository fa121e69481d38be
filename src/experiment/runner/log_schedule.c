#include "experiment/runner/log_schedule.h"

#include <math.h>

int64_t cb_next_logged_step(const cb_log_schedule *schedule, int64_t step) {
    /* 10^(1/50) is 1 + 1/21.2, and 10^(1/10) is 1 + 1/3.9. */
    int64_t gap = step / (schedule->costly_loss ? 4 : 21);
    if (schedule->every > 0 && (schedule->every < gap || !schedule->never_sparser)) {
        gap = schedule->every;
    }
    gap = step < schedule->first_step ? schedule->first_step - step : gap < 1 ? 1 : gap;
    gap += schedule->round > 1 ? (schedule->round - gap % schedule->round) % schedule->round : 0;
    return gap < schedule->last_step - step ? step + gap : schedule->last_step;
}

size_t cb_list_logged_steps(const cb_log_schedule *schedule, double until, int64_t *steps) {
    const int64_t end =
        until < (double)schedule->last_step ? (int64_t)fmax(ceil(until), 1) : schedule->last_step;
    size_t count = 1;
    for (int64_t step = 0; step < end; count++) {
        const int64_t next = cb_next_logged_step(schedule, step);
        if (steps != NULL) {
            steps[count - 1] = step;
            steps[count] = next;
        } else if (schedule->every > 0 && next - step == schedule->every) {
            /* All later gaps are this one, and they may be too many to count. */
            return count + (size_t)((end - step - 1) / schedule->every) + 1;
        }
        step = next;
    }
    return count;
}

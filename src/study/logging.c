#include "study/logging.h"

#include <math.h>

int64_t cb_next_logged_step(const cb_schedule *schedule, int64_t step) {
    /* 10^(1/50) is 1 + 1/21.2, and 10^(1/10) is 1 + 1/3.9. */
    int64_t gap = step / (schedule->costly_loss ? 4 : 21);
    if (schedule->every > 0 && (schedule->every < gap || !schedule->never_sparser)) {
        gap = schedule->every;
    }
    gap = gap < 1 ? 1 : gap;
    return gap < schedule->last_step - step ? step + gap : schedule->last_step;
}

double cb_crossing(cb_reading above, cb_reading below, double level) {
    /* A step can land on the solution exactly, and the log of 0 would put the crossing before it.
     */
    const double share =
        below.value > 0 ? log(above.value / level) / log(above.value / below.value) : 1;
    return (double)above.step + share * (double)(below.step - above.step);
}

bool cb_has_diverged(double error, double first_error) {
    return !(error < 1e12 * first_error);
}

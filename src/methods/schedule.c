#include "methods/schedule.h"

/* Keeps 25 · 1.2² from being rounded down to 35. */
static const double NUDGE = 1e-12;

static const int64_t LONGEST_PHASE = INT64_C(1) << 61;

/* By squaring, which unlike pow gives every node the same bits. */
static double power_of(double base, cb_row_count exponent) {
    double power = 1;
    for (; exponent > 0; exponent >>= 1) {
        power *= (exponent & 1) != 0 ? base : 1;
        base *= base;
    }
    return power;
}

static int64_t grown_batch(const cb_schedule *schedule, cb_row_count rows_before) {
    const cb_method *method = schedule->method;
    const double factor = power_of(method->grow, rows_before / (uint64_t)method->every);
    return (int64_t)fmin((double)schedule->first_batch * factor * (1 + NUDGE),
                         (double)schedule->most_batch);
}

static bool lasts(const cb_schedule *schedule, const cb_phase *phase, int64_t steps) {
    const cb_row_count rows = (cb_row_count)(uint64_t)steps * (uint64_t)phase->batch;
    return steps < LONGEST_PHASE &&
           grown_batch(schedule, phase->rows_before + rows) == phase->batch;
}

/* A slow growth takes many changes to move the batch, so the step at which it does is bisected for.
 */
static int64_t steps_until_growth(const cb_schedule *schedule, const cb_phase *phase) {
    int64_t stride = 1;
    while (lasts(schedule, phase, stride)) {
        stride *= 2;
    }
    int64_t last = stride / 2;
    for (stride /= 4; stride > 0; stride /= 2) {
        last += lasts(schedule, phase, last + stride) ? stride : 0;
    }
    return last + 1;
}

static cb_phase phase_from(const cb_schedule *schedule, int64_t begin, cb_row_count rows_before) {
    const cb_method *method = schedule->method;
    cb_phase phase = {begin, INT64_MAX, schedule->first_batch, 1, rows_before};
    if (!cb_drops_or_grows(method)) {
        return phase;
    }
    if (method->grow > 0) {
        phase.batch = grown_batch(schedule, rows_before);
        if (phase.batch < schedule->most_batch && begin < LONGEST_PHASE) {
            phase.end = begin + steps_until_growth(schedule, &phase);
        }
        return phase;
    }
    const cb_row_count every = (cb_row_count)method->every;
    const cb_row_count changes = rows_before / every;
    const cb_row_count rows_left = (changes + 1) * every - rows_before;
    phase.drop = power_of(method->drop, changes);
    phase.end = begin + (int64_t)((rows_left - 1) / (uint64_t)phase.batch) + 1;
    return phase;
}

cb_schedule cb_schedule_of(const cb_method *method, int64_t batch, int64_t length, double rows) {
    const double most = fmin(method->most > 0 ? (double)method->most : rows, CB_MOST_BATCH);
    cb_schedule schedule = {.method = method,
                            .first_batch = batch,
                            .most_batch = (int64_t)fmax(most, (double)batch),
                            .length = length};
    schedule.phase = phase_from(&schedule, 0, 0);
    return schedule;
}

/* A batch that stays the same lets the phase be found without those before it. */
static cb_phase dropped_phase(const cb_schedule *schedule, int64_t step) {
    const cb_row_count batch = (cb_row_count)schedule->first_batch;
    const cb_row_count every = (cb_row_count)schedule->method->every;
    const cb_row_count begin = ((cb_row_count)step * batch / every * every + batch - 1) / batch;
    return phase_from(schedule, (int64_t)begin, begin * batch);
}

const cb_phase *cb_find_phase(cb_schedule *schedule, int64_t step) {
    cb_phase *phase = &schedule->phase;
    if (schedule->method->drop > 0) {
        *phase = dropped_phase(schedule, step);
    } else if (step < phase->begin) {
        *phase = phase_from(schedule, 0, 0);
    }
    while (step >= phase->end && phase->end < INT64_MAX) {
        const cb_row_count rows =
            (cb_row_count)(phase->end - phase->begin) * (cb_row_count)phase->batch;
        *phase = phase_from(schedule, phase->end, phase->rows_before + rows);
    }
    return phase;
}

double cb_alpha_factor(cb_schedule *schedule, int64_t step) {
    const cb_method *method = schedule->method;
    double factor = cb_phase_at(schedule, step)->drop;
    if (step < method->warmup) {
        factor *= (double)(step + 1) / (double)method->warmup;
    }
    if (method->schedule == CB_DECAY_NONE) {
        return factor;
    }
    const double done = (double)step / (double)schedule->length;
    return factor * (method->schedule == CB_DECAY_LINEAR ? 1 - done : (1 + cos(M_PI * done)) / 2);
}

double cb_rows_seen(cb_schedule *schedule, double step) {
    const cb_phase *phase = cb_phase_at(schedule, (int64_t)fmin(step, 0x1p62));
    return (double)phase->rows_before + (step - (double)phase->begin) * (double)phase->batch;
}

void cb_list_rows_seen(cb_schedule *schedule, const int64_t *steps, size_t count, int64_t *rows) {
    for (size_t i = 0; i < count; i++) {
        const cb_row_count seen = cb_rows_before(schedule, steps[i]);
        rows[i] = seen < INT64_MAX ? (int64_t)seen : INT64_MAX;
    }
}

int64_t cb_steps_to_see(cb_schedule *schedule, double rows) {
    /* 0.1 epochs of 600 rows must not be rounded up to 61 of them. */
    const double wanted = ceil(rows * (1 - 0x1p-51));
    const cb_phase *phase = cb_phase_at(schedule, 0);
    while (schedule->method->grow > 0 && phase->end < INT64_MAX &&
           (double)phase->rows_before + (double)(phase->end - phase->begin) * (double)phase->batch <
               wanted) {
        phase = cb_phase_at(schedule, phase->end);
    }
    const double within = ceil((wanted - (double)phase->rows_before) / (double)phase->batch);
    return (int64_t)fmax(1, fmin((double)phase->begin + within, 1e15));
}

#include "study/ladder.h"

#include <math.h>
#include <stdbool.h>

enum {
    RUNGS_A_DOUBLING = 8,
    STRIDE = 4
};

/* Keeps an alpha that lies exactly on a rung, or between two, from being settled by rounding. */
static const double NUDGE = 1e-6;

double cb_rung_alpha(double alpha_safe, int rung) {
    return alpha_safe * exp2((double)rung / RUNGS_A_DOUBLING);
}

int cb_rung_near(double alpha_safe, double alpha) {
    return (int)round(RUNGS_A_DOUBLING * log2(alpha / alpha_safe) - NUDGE);
}

int cb_rung_below(double alpha_safe, double alpha) {
    return (int)floor(RUNGS_A_DOUBLING * log2(alpha / alpha_safe) - NUDGE);
}

static bool is_open(const cb_ladder *ladder, int rung) {
    for (size_t i = 0; i < ladder->count; i++) {
        if (ladder->tried[i] == rung) {
            return false;
        }
    }
    return rung <= ladder->top;
}

static size_t open_rungs(const cb_ladder *ladder, int lowest, int highest, int stride, int *rungs) {
    size_t count = 0;
    for (int rung = lowest; rung <= highest; rung += stride) {
        if (is_open(ladder, rung)) {
            rungs[count++] = rung;
        }
    }
    return count;
}

size_t cb_ladder_next(const cb_ladder *ladder, int rungs[CB_MOST_RUNGS_AT_ONCE]) {
    if (ladder->count == 0) {
        const int start = ladder->start < ladder->top ? ladder->start : ladder->top;
        return open_rungs(ladder, start - 2 * STRIDE, start + 2 * STRIDE, STRIDE, rungs);
    }
    if (ladder->count + CB_MOST_RUNGS_AT_ONCE > CB_MOST_RUNGS) {
        return 0;
    }
    const int best = ladder->best;
    bool is_lowest = true;
    bool is_highest = true;
    for (size_t i = 0; i < ladder->count; i++) {
        is_lowest &= ladder->tried[i] >= best;
        is_highest &= ladder->tried[i] <= best;
    }
    if (is_lowest) {
        return open_rungs(ladder, best - 3 * STRIDE, best - STRIDE, STRIDE, rungs);
    }
    if (is_highest && best + STRIDE <= ladder->top) {
        return open_rungs(ladder, best + STRIDE, best + 3 * STRIDE, STRIDE, rungs);
    }
    if (is_open(ladder, best - 1) || is_open(ladder, best + 1)) {
        return open_rungs(ladder, best - STRIDE + 1, best + STRIDE - 1, 1, rungs);
    }
    return 0;
}

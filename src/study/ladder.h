/* The search for the best rung k of the step sizes alpha_safe · 2^(k/8). It sees only which rungs
 * were tried and which was best, so a resumed search goes the same way. Local. */
#ifndef CB_STUDY_LADDER_H
#define CB_STUDY_LADDER_H

#include <stddef.h>

enum {
    CB_MOST_RUNGS_AT_ONCE = 6,
    CB_MOST_RUNGS = 128
};

typedef struct cb_ladder {
    int start; /* where the best is expected */
    int top;   /* the highest rung allowed */
    int tried[CB_MOST_RUNGS];
    size_t count;
    int best; /* of those tried */
} cb_ladder;

double cb_rung_alpha(double alpha_safe, int rung);

/* The rung nearest to `alpha`, and the highest one below it. */
int cb_rung_near(double alpha_safe, double alpha);
int cb_rung_below(double alpha_safe, double alpha);

/* Writes the rungs to try next, in rising order, and returns how many: every fourth around the
 * start, further out while the best is at an end, then all around the best. 0 ends the search. */
size_t cb_ladder_next(const cb_ladder *ladder, int rungs[CB_MOST_RUNGS_AT_ONCE]);

#endif

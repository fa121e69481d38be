/* Takes runs of one batch size from their start, or from where they stopped, to their end. They
 * advance together on shared rows, and the groups share out the repeats. */
#ifndef CB_STUDY_TRIAL_H
#define CB_STUDY_TRIAL_H

#include "study/lab.h"
#include "study/lane.h"

/* How a trial shows in the progress of a longer task. */
typedef struct cb_trial_progress {
    const char *task;
    double before; /* the share of the task that was done before the trial */
    double share;  /* the trial's own */
} cb_trial_progress;

typedef struct cb_trial {
    /* `count` items of `runs` from `first` on. Those whose outcome is still `stopped` take part. */
    cb_node *runs;
    size_t first;
    size_t count;

    cb_rules rules;
    bool is_race; /* all end as soon as one reaches the target */
    uint64_t seed;
    int64_t first_repeat;
    size_t repeats;
    cb_trial_progress progress;
} cb_trial;

/* Local. The trial that the session's options ask for, with no runs yet. */
cb_trial cb_trial_from_options(const cb_lab *lab, double target);

/* Collective. Checkpoints as the session wants, so it may return CB_STOPPED. */
cb_status cb_trial_conduct(cb_lab *lab, const cb_trial *trial);

#endif

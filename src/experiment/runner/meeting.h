/* Keeps the groups level between logged steps, so that they can stop at one step however unlike
 * their speeds. They meet about twice a second, which changes no bit of a trajectory. */
#ifndef CB_EXPERIMENT_RUNNER_MEETING_H
#define CB_EXPERIMENT_RUNNER_MEETING_H

#include "session/session.h"
#include "sgd/block.h"

typedef struct cb_meetings {
    cb_block *block;
    bool is_idle;   /* this group has no repeats */
    double *state;  /* the block's, at the last meeting */
    int64_t round;  /* steps; they meet only where one ends */
    int64_t stride; /* the steps to the next; one round at first */
} cb_meetings;

/* Collective over all groups. Advances each one's block to the next meeting, at `until` or before.
 * If any is paused on the way, all go back to the last. Returns whether a checkpoint is due. */
bool cb_advance_to_meeting(const cb_session *session, cb_meetings *meetings, int64_t until,
                           const cb_pause *pause);

#endif

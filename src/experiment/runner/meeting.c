#include "experiment/runner/meeting.h"

#include "base/collective.h"

#include <math.h>

static const double SECONDS_BETWEEN = 0.5;

bool cb_advance_to_meeting(const cb_session *session, cb_meetings *meetings, int64_t until,
                           const cb_pause *pause) {
    cb_block *block = meetings->block;
    const int64_t from = cb_block_step(block);
    const int64_t steps = until - from < meetings->stride ? until - from : meetings->stride;
    const double start = cb_clock();
    cb_block_get_state(block, meetings->state);
    if (meetings->is_idle) {
        cb_block_set_state(block, from + steps, meetings->state);
    } else {
        cb_block_advance(block, from + steps, pause);
    }
    enum {
        FELL_SHORT,
        WANTS_CHECKPOINT,
        SECONDS
    };
    double worst[] = {cb_block_step(block) < from + steps, cb_session_wants_checkpoint(session),
                      cb_clock() - start};
    cb_allreduce(session->context, worst, CB_LENGTH(worst), MPI_DOUBLE, MPI_MAX);
    if (worst[FELL_SHORT] != 0) {
        cb_block_set_state(block, from, meetings->state);
    }
    const double pace = (double)steps / fmax(worst[SECONDS], 1e-6);
    meetings->stride = (1 + (int64_t)(pace * SECONDS_BETWEEN) / meetings->round) * meetings->round;
    return worst[FELL_SHORT] != 0 || worst[WANTS_CHECKPOINT] != 0;
}

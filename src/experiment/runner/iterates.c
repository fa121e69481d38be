#include "experiment/runner/iterates.h"

#include "base/collective.h"

/* Their key in the saved state, as released archives have it. */
static const char KEY[] = "trial";

cb_status cb_save_iterates(cb_experiment *experiment, const cb_block *block, int64_t repeats) {
    const cb_problem *problem = experiment->problem;
    const size_t size = cb_block_state_size(block);
    cb_node *saved = cb_put_object(cb_session_state(experiment->session), KEY);
    cb_put_int(saved, "step", cb_block_step(block));
    cb_node *state = cb_put_matrix(saved, "state", NULL, (size_t)repeats, size,
                                   "the iterates of the runs under way, a row for each repeat");
    CB_TRY(cb_session_check_result(experiment->session));
    if (problem->group.rank == 0) {
        const size_t first_repeat =
            cb_first_repeat_of(experiment, repeats, experiment->problem->group_index);
        cb_block_get_state(block, state->reals + first_repeat * size);
    }
    if (problem->groups > 1) {
        cb_allreduce(experiment->context, state->reals, state->count, MPI_UINT64_T, MPI_BOR);
    }
    return CB_OK;
}

static cb_status restore(cb_experiment *experiment, cb_block *block, int64_t repeats,
                         int64_t logged, int64_t next, int64_t round) {
    const size_t size = cb_block_state_size(block);
    const cb_node *all = cb_session_state(experiment->session);
    const cb_node *saved = cb_get(all, KEY);
    if (saved == NULL) {
        return cb_refuse_record(experiment->context, all, KEY, "is missing");
    }
    const double *state = cb_get_reals(saved, "state", (size_t)repeats * size);
    if (state == NULL) {
        return cb_refuse_record(experiment->context, saved, "state", "does not match its runs");
    }
    const int64_t step = cb_get(saved, "step") != NULL ? cb_get_int(saved, "step") : -1;
    if (step < logged || step > next) {
        return cb_refuse_record(experiment->context, saved, "step",
                                "does not lie between the last logged step and the next");
    }
    if (step % round != 0) {
        return cb_refuse_record(experiment->context, saved, "step", "is not the end of a round");
    }
    cb_block_set_state(
        block, step,
        state + cb_first_repeat_of(experiment, repeats, experiment->problem->group_index) * size);
    return CB_OK;
}

cb_status cb_restore_iterates(cb_experiment *experiment, cb_block *block, int64_t repeats,
                              int64_t logged, int64_t next, int64_t round) {
    return cb_session_check_state(experiment->session,
                                  restore(experiment, block, repeats, logged, next, round));
}

cb_status cb_forget_iterates(cb_experiment *experiment) {
    cb_remove(cb_session_state(experiment->session), KEY);
    return cb_session_check_result(experiment->session);
}

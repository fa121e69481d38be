#include "study/trial.h"

#include "base/collective.h"

#include <math.h>
#include <string.h>

/* A trial under way. */
typedef struct heat {
    cb_lab *lab;
    const cb_trial *trial;
    cb_lane *lanes; /* those still running, in the order of the block's alphas */
    size_t lane_count;

    cb_block *block;
    size_t first_repeat; /* of this group's share */
    size_t repeats;
    double *parts;    /* errors, then losses: lanes × this group's repeats */
    double *readings; /* lanes × (errors, then losses) × all repeats */
    double charged_until;
    cb_pool pool;
} heat;

cb_trial cb_trial_from_options(const cb_lab *lab, double target) {
    const cb_options *options = lab->session->options;
    return (cb_trial){.rules = {.schedule = {.last_step = options->steps,
                                             .every = options->log_every,
                                             .costly_loss = !lab->stats.exact},
                                .goal = {.metric = options->metric, .target = target}},
                      .seed = (uint64_t)options->seed,
                      .repeats = (size_t)options->repeats};
}

static cb_status open_lanes(heat *h, double *alphas) {
    const cb_trial *trial = h->trial;
    for (size_t i = 0; i < trial->count; i++) {
        cb_node *run = cb_item(trial->runs, trial->first + i);
        if (cb_has_outcome(run, CB_OUTCOME_STOPPED)) {
            alphas[h->lane_count] = cb_get_real(run, "alpha");
            CB_TRY(cb_lane_open(h->lab->context, &h->lanes[h->lane_count++], run, trial->repeats,
                                &trial->rules));
        }
    }
    return CB_OK;
}

static cb_status open_heat(heat *h) {
    cb_lab *lab = h->lab;
    const cb_trial *trial = h->trial;
    const int64_t all = (int64_t)trial->repeats;
    h->first_repeat = (size_t)cb_share_start(all, lab->group_index, lab->groups);
    h->repeats = (size_t)cb_share_start(all, lab->group_index + 1, lab->groups) - h->first_repeat;
    h->lanes = CB_TAKE(&h->pool, cb_lane, trial->count);
    h->parts = CB_TAKE(&h->pool, double, 2 * trial->count * h->repeats);
    h->readings = CB_TAKE(&h->pool, double, 2 * trial->count * trial->repeats);
    double *alphas = CB_TAKE(&h->pool, double, trial->count);
    CB_TRY(cb_pool_agree(lab->context, &h->pool, "the logged points"));
    CB_TRY(cb_agree(lab->context, open_lanes(h, alphas)));
    if (h->lane_count == 0) {
        return CB_OK;
    }
    const cb_block_shape shape = {.batch = cb_get_int(h->lanes[0].run, "batch"),
                                  .alphas = alphas,
                                  .alpha_count = h->lane_count,
                                  .seed = trial->seed,
                                  .first_repeat = trial->first_repeat + (int64_t)h->first_repeat,
                                  .repeats = h->repeats};
    return cb_agree(lab->context, cb_block_create(lab->engine, &shape, &h->block));
}

static void close_heat(heat *h) {
    for (size_t i = 0; i < h->lane_count; i++) {
        cb_trace_free(&h->lanes[i].trace);
    }
    cb_block_free(&h->block);
    cb_pool_release(&h->pool);
}

/* Shares the time since the last call equally among the lanes. */
static void charge_time(heat *h) {
    const double now = cb_clock();
    const cb_step_times times = cb_block_take_times(h->block);
    const double share = 1 / (double)h->lane_count;
    for (size_t i = 0; i < h->lane_count; i++) {
        h->lanes[i].seconds += share * (now - h->charged_until);
        h->lanes[i].times.compute_seconds += share * times.compute_seconds;
        h->lanes[i].times.allreduce_seconds += share * times.allreduce_seconds;
    }
    h->charged_until = now;
}

static cb_status make_room(heat *h) {
    const size_t points = h->lanes[0].trace.points;
    if (points < h->lanes[0].trace.capacity) {
        return CB_OK;
    }
    bool granted = true;
    for (size_t i = 0; granted && i < h->lane_count; i++) {
        granted = cb_trace_reserve(&h->lanes[i].trace, 4 * points);
    }
    if (cb_any(h->lab->context, !granted)) {
        return cb_fail(h->lab->context, CB_ERROR_MACHINE,
                       "out of memory after %zu logged points: raise --log-every", points);
    }
    return CB_OK;
}

/* One sum over all ranks joins the ranks' parts of a value and the groups' shares of the repeats.
 */
static void take_readings(heat *h) {
    const size_t all = h->trial->repeats;
    const double *loss_parts = h->parts + h->lane_count * h->repeats;
    cb_block_measure(h->block, h->parts, h->parts + h->lane_count * h->repeats);
    memset(h->readings, 0, 2 * h->lane_count * all * sizeof(double));
    for (size_t i = 0; i < h->lane_count; i++) {
        double *errors = h->readings + 2 * i * all + h->first_repeat;
        memcpy(errors, h->parts + i * h->repeats, h->repeats * sizeof(double));
        memcpy(errors + all, loss_parts + i * h->repeats, h->repeats * sizeof(double));
    }
    cb_sum(h->lab->context, h->readings, 2 * h->lane_count * all);
}

static void retire_lane(heat *h, size_t index) {
    cb_lane_save(&h->lanes[index], &h->trial->rules);
    cb_trace_free(&h->lanes[index].trace);
    cb_block_drop_alpha(h->block, index);
    h->lane_count--;
    memmove(&h->lanes[index], &h->lanes[index + 1], (h->lane_count - index) * sizeof(cb_lane));
}

static cb_status log_point(heat *h) {
    const cb_trial *trial = h->trial;
    CB_TRY(make_room(h));
    take_readings(h);
    charge_time(h);
    bool race_is_won = false;
    for (size_t i = 0; i < h->lane_count; i++) {
        const double *errors = h->readings + 2 * i * trial->repeats;
        cb_trace_add(&h->lanes[i].trace, cb_block_step(h->block), errors, errors + trial->repeats);
        cb_lane_judge(h->lab->context, &h->lanes[i], &trial->rules);
        race_is_won |= trial->is_race && h->lanes[i].outcome == CB_OUTCOME_REACHED;
    }
    for (size_t i = h->lane_count; i-- > 0;) {
        if (race_is_won && h->lanes[i].outcome == CB_OUTCOME_STOPPED) {
            h->lanes[i].outcome = CB_OUTCOME_UNREACHED;
        }
        if (h->lanes[i].outcome != CB_OUTCOME_STOPPED) {
            retire_lane(h, i);
        }
    }
    return CB_OK;
}

/* The predicted steps while they are ahead; else as if the metric went on falling as it has. */
static double expected_steps(const heat *h, double step) {
    const cb_rules *rules = &h->trial->rules;
    const cb_lane *lane = &h->lanes[0];
    double steps = cb_get_real(lane->run, "predicted_steps");
    if (!(steps > step)) {
        const double fallen =
            cb_trace_mean(&lane->trace, rules->goal.metric, lane->trace.points - 1) /
            cb_trace_mean(&lane->trace, rules->goal.metric, 0);
        steps = fallen < 1 ? step * log(rules->goal.target) / log(fallen) : NAN;
    }
    return fmin(steps, (double)rules->schedule.last_step);
}

static bool wants_pause(void *user, int64_t step) {
    const heat *h = user;
    const cb_trial_progress *progress = &h->trial->progress;
    const double done = fmin(1, (double)step / expected_steps(h, (double)step));
    cb_progress(h->lab->context, progress->task, progress->before + progress->share * done);
    return cb_session_wants_checkpoint(h->lab->session);
}

static cb_status save_state(heat *h) {
    cb_lab *lab = h->lab;
    const size_t size = cb_block_state_size(h->block);
    cb_node *saved = cb_put_object(cb_session_state(lab->session), "trial");
    cb_put_int(saved, "step", cb_block_step(h->block));
    cb_node *state = cb_put_matrix(saved, "state", NULL, h->trial->repeats, size,
                                   "the iterates of the runs under way, a row for each repeat");
    CB_TRY(cb_session_check_result(lab->session));
    if (lab->group.rank == 0) {
        cb_block_get_state(h->block, state->reals + h->first_repeat * size);
    }
    if (lab->groups > 1) {
        cb_allreduce(lab->context, state->reals, state->count, MPI_UINT64_T, MPI_BOR);
    }
    return CB_OK;
}

static cb_status restore_state(heat *h) {
    const size_t size = cb_block_state_size(h->block);
    const cb_node *saved = cb_get(cb_session_state(h->lab->session), "trial");
    const double *state = cb_get_reals(saved, "state", h->trial->repeats * size);
    if (state == NULL) {
        return cb_fail(h->lab->context, CB_ERROR_INPUT,
                       "%s: cannot resume, since the saved state does not match its runs",
                       h->lab->session->options->output);
    }
    cb_block_set_state(h->block, cb_get_int(saved, "step"), state + h->first_repeat * size);
    return CB_OK;
}

static cb_status checkpoint(heat *h) {
    charge_time(h);
    for (size_t i = 0; i < h->lane_count; i++) {
        cb_lane_save(&h->lanes[i], &h->trial->rules);
    }
    if (h->lab->session->options->output != NULL) {
        CB_TRY(save_state(h));
    }
    CB_TRY(cb_session_checkpoint(h->lab->session));
    h->charged_until = cb_clock();
    return CB_OK;
}

/* Returns whether any group paused on the way. If so, all are brought to one step. */
static bool advance(heat *h, int64_t until) {
    const cb_pause pause = {.wanted = wants_pause, .user = h};
    const bool paused = cb_block_advance(h->block, until, h->lab->session != NULL ? &pause : NULL);
    if (h->lab->groups == 1) {
        return paused;
    }
    int64_t furthest[] = {paused, h->repeats > 0 ? cb_block_step(h->block) : 0};
    cb_allreduce(h->lab->context, furthest, CB_LENGTH(furthest), MPI_INT64_T, MPI_MAX);
    if (h->repeats == 0) {
        cb_block_set_state(h->block, furthest[1], h->parts); /* an idle group has no state */
    }
    cb_block_advance(h->block, furthest[1], NULL);
    return furthest[0] != 0;
}

static cb_status run_heat(heat *h) {
    h->charged_until = cb_clock();
    CB_TRY(h->lanes[0].trace.points == 0 ? log_point(h) : restore_state(h));
    while (h->lane_count > 0) {
        const cb_trace *trace = &h->lanes[0].trace;
        const int64_t next =
            cb_next_logged_step(&h->trial->rules.schedule, trace->steps[trace->points - 1]);
        const bool paused = advance(h, next);
        if (cb_block_step(h->block) == next) {
            CB_TRY(log_point(h));
        }
        if (paused && h->lane_count > 0) {
            CB_TRY(checkpoint(h));
        }
    }
    if (h->lab->session == NULL) {
        return CB_OK;
    }
    cb_remove(cb_session_state(h->lab->session), "trial");
    return cb_session_check_result(h->lab->session);
}

cb_status cb_trial_conduct(cb_lab *lab, const cb_trial *trial) {
    heat h = {.lab = lab, .trial = trial};
    cb_status status = open_heat(&h);
    if (status == CB_OK && h.lane_count > 0) {
        status = run_heat(&h);
    }
    close_heat(&h);
    return status;
}

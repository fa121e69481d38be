#include "experiment/runner/runner.h"

#include "base/collective.h"
#include "experiment/runner/extras.h"
#include "experiment/runner/iterates.h"
#include "experiment/runner/meeting.h"
#include "experiment/runner/memory.h"

#include <math.h>
#include <string.h>

typedef struct runner {
    cb_experiment *experiment;
    cb_context *context;
    const cb_task *task;
    cb_active_run *active; /* in the order of the block's alphas */
    size_t count;

    cb_block *block;
    cb_meetings meetings;
    size_t all_repeats;
    size_t first_repeat; /* of this group's share */
    size_t repeats;
    double *parts;    /* runs × metrics × this group's repeats */
    double *readings; /* runs × metrics × all repeats, and whether a signal cut them short */
    double charged_until;
    cb_pool pool;
} runner;

static cb_status open_runs(runner *r, size_t more_points, double *alphas, double *betas) {
    const cb_task *task = r->task;
    for (cb_run *run = task->runs; run < task->runs + task->count; run++) {
        if (run->outcome != CB_OUTCOME_STOPPED) {
            continue;
        }
        alphas[r->count] = run->alpha;
        betas[r->count] = cb_beta_of_run(run);
        CB_TRY(cb_active_run_open(r->context, &r->active[r->count++], run,
                                  cb_schedule_for(r->experiment, task->method, run->batch),
                                  r->all_repeats, more_points, &task->rules));
        if (run->steps.count != r->active[0].log.points) {
            return cb_refuse_record(r->context, run->node, "step",
                                    "differs from that of a run that advanced with it");
        }
    }
    return CB_OK;
}

static cb_run_needs needs_of(const cb_task *task) {
    cb_run_needs needs = {.method = task->method, .batch = task->runs->batch, .points = 1};
    for (const cb_run *run = task->runs; run < task->runs + task->count; run++) {
        if (run->outcome == CB_OUTCOME_STOPPED) {
            needs.in_all = ++needs.at_once;
            needs.points = cb_expected_points(&task->rules, run->predicted_steps);
        }
    }
    return needs;
}

static cb_status open_runner(runner *r, cb_run_needs needs) {
    cb_experiment *experiment = r->experiment;
    CB_TRY(cb_check_run_memory(experiment, needs));
    cb_block_shape shape =
        cb_shape_of_group(experiment, needs.method, needs.batch, r->task->rules.repeats);
    r->all_repeats = (size_t)r->task->rules.repeats;
    r->first_repeat = (size_t)shape.first_repeat;
    r->repeats = shape.repeats;
    r->active = CB_TAKE(&r->pool, cb_active_run, needs.at_once);
    r->parts = CB_TAKE(&r->pool, double, (needs.at_once * CB_METRICS * r->repeats));
    r->readings = CB_TAKE(&r->pool, double, needs.at_once *CB_METRICS * r->all_repeats + 1);
    double *alphas = CB_TAKE(&r->pool, double, needs.at_once);
    double *betas = CB_TAKE(&r->pool, double, needs.at_once);
    CB_TRY(cb_pool_agree(r->context, &r->pool, "the logged points"));
    CB_TRY(cb_session_check_state(experiment->session, open_runs(r, needs.points, alphas, betas)));
    shape.alphas = alphas;
    shape.betas = betas;
    shape.alpha_count = r->count;
    shape.first_repeat += r->task->first_repeat;
    CB_TRY(cb_agree(r->context, cb_block_create(experiment->problem->engine, &shape, &r->block)));
    const size_t kept = experiment->problem->groups > 1 ? r->repeats : 0;
    const int64_t round = cb_round_steps(needs.method);
    r->meetings = (cb_meetings){r->block, r->repeats == 0,
                                CB_TAKE(&r->pool, double, (kept * cb_block_state_size(r->block))),
                                round, round};
    return cb_pool_agree(r->context, &r->pool, "a copy of the iterates");
}

static void close_runner(runner *r) {
    for (size_t i = 0; i < r->count; i++) {
        cb_log_free(&r->active[i].log);
    }
    cb_block_free(&r->block);
    cb_pool_release(&r->pool);
}

/* Shares the time since the last call equally among the runs. */
static void charge_time(runner *r) {
    const double now = cb_clock();
    const cb_step_times times = cb_block_take_times(r->block);
    const double share = 1 / (double)r->count;
    for (size_t i = 0; i < r->count; i++) {
        cb_run *run = r->active[i].run;
        run->seconds += share * (now - r->charged_until);
        run->compute_seconds += share * times.compute_seconds;
        run->allreduce_seconds += share * times.allreduce_seconds;
    }
    r->charged_until = now;
}

/* For runs that go on for longer than was expected. */
static cb_status make_room(runner *r) {
    const size_t points = r->active[0].log.points;
    if (points < r->active[0].log.capacity) {
        return CB_OK;
    }
    const size_t grown = points + points / 2 + 1;
    const cb_run_needs needs = {r->task->method, r->task->runs->batch, r->count, r->count,
                                grown,           .has_block = true};
    CB_TRY(cb_check_run_memory(r->experiment, needs));
    bool granted = true;
    for (size_t i = 0; granted && i < r->count; i++) {
        granted = cb_log_reserve(&r->active[i].log, grown);
    }
    if (cb_any(r->context, !granted)) {
        return cb_fail(r->context, CB_ERROR_MACHINE,
                       "out of memory after %zu logged points: raise --log-every", points);
    }
    return CB_OK;
}

/* One sum over all ranks joins the ranks' parts of a value and the groups' shares of the repeats.
 * Returns false if a signal cut the work short. */
static bool take_readings(runner *r) {
    const size_t series = r->count * CB_METRICS;
    double *cut_short = r->readings + series * r->all_repeats;
    *cut_short = !cb_block_measure(r->block, r->task->rules.metrics, r->parts);
    memset(r->readings, 0, series * r->all_repeats * sizeof(double));
    for (size_t i = 0; i < series; i++) {
        memcpy(r->readings + i * r->all_repeats + r->first_repeat, r->parts + i * r->repeats,
               r->repeats * sizeof(double));
    }
    cb_sum(r->context, r->readings, series * r->all_repeats + 1);
    for (size_t i = 0; i < series; i++) {
        const double divisor = cb_metric_divisor(&r->experiment->problem->system, i % CB_METRICS);
        for (size_t k = 0; divisor != 1 && k < r->all_repeats; k++) {
            r->readings[i * r->all_repeats + k] /= divisor;
        }
    }
    return *cut_short == 0;
}

static void retire(runner *r, size_t index) {
    cb_active_run_save(&r->active[index], &r->task->rules);
    cb_log_free(&r->active[index].log);
    cb_block_drop_alpha(r->block, index);
    r->count--;
    memmove(&r->active[index], &r->active[index + 1], (r->count - index) * sizeof *r->active);
}

static cb_status log_point(runner *r, bool *paused) {
    const cb_task *task = r->task;
    CB_TRY(make_room(r));
    if (!take_readings(r)) {
        *paused = true;
        return CB_OK;
    }
    charge_time(r);
    bool race_is_won = false;
    for (size_t i = 0; i < r->count; i++) {
        cb_log_add(&r->active[i].log, cb_block_step(r->block),
                   r->readings + i * CB_METRICS * r->all_repeats);
        cb_active_run_judge(r->context, &r->active[i], &task->rules);
        race_is_won |= task->is_race && r->active[i].run->outcome == CB_OUTCOME_REACHED;
    }
    for (size_t i = r->count; i-- > 0;) {
        cb_run *run = r->active[i].run;
        if (race_is_won && run->outcome == CB_OUTCOME_STOPPED) {
            run->outcome = CB_OUTCOME_UNREACHED;
        }
        CB_TRY(cb_log_extras(r->experiment, r->block, i, &r->active[i], &task->rules));
        if (run->outcome != CB_OUTCOME_STOPPED) {
            retire(r, i);
        }
    }
    return CB_OK;
}

/* The expected steps while they are ahead; else as if the metric went on falling as it has. */
static double expected_steps(const runner *r, double step) {
    const cb_run_rules *rules = &r->task->rules;
    const cb_run_log *logged = &r->active[0].log;
    const double steps = r->task->progress.expected_steps;
    const double last = (double)rules->log.last_step;
    if (steps > step) {
        return fmin(steps, last);
    }
    if (cb_is_absolute(rules->goal.metric)) {
        return isnan(steps) ? NAN : step;
    }
    const double *means = logged->means[rules->goal.metric];
    const double fallen = means[logged->points - 1] / means[0];
    return fallen < 1 ? fmin(step * log(rules->goal.target) / log(fallen), last) : last;
}

static void show_progress(const runner *r, int64_t step) {
    const cb_task_progress *progress = &r->task->progress;
    const double done = (double)step / expected_steps(r, (double)step);
    cb_progress(r->context, progress->label,
                progress->before + progress->share * (done > 1 ? 1 : done));
}

/* Groups pause alone only for a signal, and otherwise where they meet. */
static bool wants_pause(void *user, int64_t step) {
    const runner *r = user;
    show_progress(r, step);
    return r->experiment->problem->groups > 1 ? cb_is_signalled(r->context)
                                              : cb_session_wants_checkpoint(r->experiment->session);
}

static cb_status checkpoint(runner *r) {
    charge_time(r);
    for (size_t i = 0; i < r->count; i++) {
        cb_active_run_save(&r->active[i], &r->task->rules);
    }
    if (r->experiment->options->output != NULL) {
        CB_TRY(cb_save_iterates(r->experiment, r->block, r->task->rules.repeats));
    }
    CB_TRY(cb_session_checkpoint(r->experiment->session));
    r->charged_until = cb_clock();
    return CB_OK;
}

/* Returns whether a checkpoint is due. It may end before `until` in any case. */
static bool advance(runner *r, int64_t until) {
    const cb_pause pause = {wants_pause, r, .may_abandon = true};
    if (r->experiment->problem->groups == 1) {
        return cb_block_advance(r->block, until, &pause);
    }
    show_progress(r, cb_block_step(r->block));
    return cb_advance_to_meeting(r->experiment->session, &r->meetings, until, &pause);
}

static int64_t last_logged_step(const runner *r) {
    return r->active[0].log.steps[r->active[0].log.points - 1];
}

static int64_t next_logged_step(const runner *r) {
    return r->active[0].log.points == 0
               ? 0
               : cb_next_logged_step(&r->task->rules.log, last_logged_step(r));
}

static cb_status run_to_the_end(runner *r) {
    r->charged_until = cb_clock();
    CB_TRY(r->active[0].log.points == 0
               ? CB_OK
               : cb_restore_iterates(r->experiment, r->block, r->task->rules.repeats,
                                     last_logged_step(r), next_logged_step(r), r->meetings.round));
    while (r->count > 0) {
        const int64_t next = next_logged_step(r);
        bool paused = cb_block_step(r->block) < next && advance(r, next);
        if (cb_block_step(r->block) == next) {
            CB_TRY(log_point(r, &paused));
        }
        if (paused && r->count > 0) {
            CB_TRY(checkpoint(r));
        }
    }
    return cb_forget_iterates(r->experiment);
}

cb_status cb_run_task(cb_experiment *experiment, const cb_task *task) {
    const cb_run_needs needs = needs_of(task);
    if (needs.at_once == 0) {
        return CB_OK;
    }
    runner r = {.experiment = experiment, .context = experiment->context, .task = task};
    cb_status status = open_runner(&r, needs);
    if (status == CB_OK) {
        status = run_to_the_end(&r);
    }
    close_runner(&r);
    return status;
}

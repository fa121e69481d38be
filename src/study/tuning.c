#include "study/tuning.h"

#include "base/collective.h"
#include "study/advice.h"
#include "study/batches.h"
#include "study/ladder.h"

#include <math.h>

/* Far from the repeats that measure the chosen alpha, which start at 0 as those of `run` do. */
static const int64_t FIRST_TUNING_REPEAT = (int64_t)1 << 40;

enum {
    HIGHEST_RUNG = 96, /* with no known limit: 4096 times alpha_safe */
    /* An alpha that stalls just above the target dips below it now and then, but seldom for long.
     */
    HOLD = 2
};

/* Without a prediction. Noise like optimum_loss·H leaves an excess loss of α·optimum_loss·A/2b and
 * an error of α·optimum_loss·d/b; the guess keeps that at half the target. */
static double guess_alpha(cb_lab *lab, cb_goal goal, double batch, double alpha_safe) {
    const cb_system *system = &lab->system;
    if (system->outputs == 0) {
        return alpha_safe;
    }
    double start = 0;
    for (size_t i = 0; i < system->outputs * system->columns; i++) {
        start += lab->stats.solution[i] * lab->stats.solution[i];
    }
    double spread = fmin((double)system->rows, (double)system->columns);
    if (goal.metric == CB_METRIC_LOSS) {
        start = cb_first_loss(lab);
        spread = lab->stats.mean_norm2 / 2;
    }
    return fmin(alpha_safe, goal.target * start * batch / (2 * lab->stats.optimum_loss * spread));
}

static double last_value(const cb_node *run, cb_metric metric) {
    const cb_node *curve = cb_get(run, cb_metric_name(metric));
    return curve->reals[curve->count - 1];
}

/* Fewer steps win; where neither reached the target, the lower metric; else the smaller alpha. */
static bool beats(const cb_node *run, const cb_node *other, cb_metric metric) {
    if (cb_has_outcome(run, CB_OUTCOME_REACHED) || cb_has_outcome(other, CB_OUTCOME_REACHED)) {
        return fmin(cb_get_real(run, "steps_to_target"), INFINITY) <
               fmin(cb_get_real(other, "steps_to_target"), INFINITY);
    }
    if (cb_has_outcome(other, CB_OUTCOME_DIVERGED)) {
        return !cb_has_outcome(run, CB_OUTCOME_DIVERGED) ||
               cb_get_int(run, "rung") < cb_get_int(other, "rung");
    }
    return !cb_has_outcome(run, CB_OUTCOME_DIVERGED) &&
           last_value(run, metric) < last_value(other, metric);
}

/* The best of the finished rungs, or NULL. Fills the ladder's record of them. */
static const cb_node *survey(cb_lab *lab, const cb_node *rungs, cb_metric metric,
                             cb_ladder *ladder) {
    size_t best = SIZE_MAX;
    ladder->count = 0;
    for (size_t i = 0; i < cb_count(rungs) && i < CB_MOST_RUNGS; i++) {
        const cb_node *run = cb_item(rungs, i);
        ladder->tried[ladder->count++] = (int)cb_get_int(run, "rung");
        if (!cb_has_outcome(run, CB_OUTCOME_STOPPED) &&
            (best == SIZE_MAX || beats(run, cb_item(rungs, best), metric))) {
            best = i;
        }
    }
    cb_broadcast(lab->context, &best, sizeof best);
    ladder->best = (int)cb_get_int(cb_item(rungs, best), "rung");
    return cb_item(rungs, best);
}

static bool has_open_race(const cb_node *rungs) {
    for (size_t i = 0; i < cb_count(rungs); i++) {
        if (cb_has_outcome(cb_item(rungs, i), CB_OUTCOME_STOPPED)) {
            return true;
        }
    }
    return false;
}

static void record_choice(cb_node *point, const cb_node *rungs, const cb_node *best) {
    double alphas[CB_MOST_RUNGS];
    double steps[CB_MOST_RUNGS];
    size_t count = 0;
    for (; count < cb_count(rungs) && count < CB_MOST_RUNGS; count++) {
        alphas[count] = cb_get_real(cb_item(rungs, count), "alpha");
        steps[count] = cb_get_real(cb_item(rungs, count), "steps_to_target");
    }
    cb_put_real(point, "alpha", cb_get_real(best, "alpha"));
    cb_put_reals(point, "tried_alphas", alphas, count, "the rungs, in the order they were tried");
    cb_put_reals(point, "tried_steps", steps, count,
                 "steps of each rung while tuning; NaN if it diverged or was beaten first");
}

static cb_ladder empty_ladder(cb_lab *lab, cb_goal goal, const cb_node *point) {
    const cb_node *entry = cb_batch_entry(lab, cb_get_int(point, "batch"));
    const double alpha_safe = cb_get_real(entry, "alpha_safe");
    const double alpha_max = cb_get_real(entry, "alpha_max");
    double start = cb_get_real(point, "alpha");
    if (isnan(start)) {
        start = guess_alpha(lab, goal, cb_get_real(point, "batch"), alpha_safe);
    }
    cb_ladder ladder = {.start = cb_rung_near(alpha_safe, start),
                        .top =
                            isnan(alpha_max) ? HIGHEST_RUNG : cb_rung_below(alpha_safe, alpha_max)};
    cb_broadcast(lab->context, &ladder, sizeof ladder);
    return ladder;
}

/* Adds the next race to `rungs`, and returns whether there is one. */
static bool enter_race(cb_lab *lab, const cb_ladder *ladder, const cb_node *point, double target,
                       cb_node *rungs) {
    const int64_t batch = cb_get_int(point, "batch");
    int next[CB_MOST_RUNGS_AT_ONCE];
    double alphas[CB_MOST_RUNGS_AT_ONCE] = {0};
    const size_t count = cb_ladder_next(ladder, next);
    for (size_t i = 0; i < count; i++) {
        alphas[i] = cb_rung_alpha(cb_get_real(cb_batch_entry(lab, batch), "alpha_safe"), next[i]);
    }
    cb_broadcast(lab->context, alphas, sizeof alphas);
    for (size_t i = 0; i < count; i++) {
        cb_node *run = cb_append_run(rungs, batch, alphas[i], "tuned", target);
        cb_put_int(run, "rung", next[i]);
        cb_put_copy(run, "predicted_steps", cb_get(point, "predicted_steps"));
    }
    return count > 0;
}

cb_status cb_tune_alpha(cb_lab *lab, const cb_trial *model, cb_node *point) {
    const cb_goal goal = model->rules.goal;
    cb_node *state = cb_session_state(lab->session);
    cb_trial race = *model;
    race.runs =
        cb_get(state, "rungs") != NULL ? cb_get(state, "rungs") : cb_put_list(state, "rungs");
    race.is_race = true;
    race.rules.hold = HOLD;
    race.rules.schedule.every = 0;
    race.first_repeat = FIRST_TUNING_REPEAT;
    cb_ladder ladder = empty_ladder(lab, goal, point);
    for (;;) {
        const cb_node *best = survey(lab, race.runs, goal.metric, &ladder);
        if (!has_open_race(race.runs) && !enter_race(lab, &ladder, point, goal.target, race.runs)) {
            record_choice(point, race.runs, best);
            cb_remove(state, "rungs");
            return cb_session_check_result(lab->session);
        }
        CB_TRY(cb_session_check_result(lab->session));
        if (cb_has_outcome(best, CB_OUTCOME_REACHED)) {
            /* Beyond the step at which the best so far ended, no rung can win. */
            const cb_node *steps = cb_get(best, "step");
            race.rules.schedule.last_step = steps->integers[steps->count - 1];
        }
        race.count = cb_count(race.runs);
        race.progress.share =
            (model->progress.before + model->progress.share - race.progress.before) / 2;
        CB_TRY(cb_trial_conduct(lab, &race));
        race.progress.before += race.progress.share;
        CB_TRY(cb_session_checkpoint(lab->session));
    }
}

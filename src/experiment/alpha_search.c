#include "experiment/alpha_search.h"

#include "base/collective.h"
#include "experiment/alpha_grid.h"
#include "experiment/batches.h"
#include "experiment/first_guess.h"
#include "experiment/goals.h"
#include "experiment/predictions.h"

#include <math.h>

/* Far from the repeats that measure the chosen alpha, which start at 0 as those of `run` do. */
static const int64_t FIRST_RACING_REPEAT = (int64_t)1 << 40;

/* The saved state's key for the runs of the search under way, as released archives have it. */
static const char TRIED_KEY[] = "rungs";

static const double CLEARLY_NEARER = 0.8;

/* For the progress line: how far a race goes past its target where logged points are far apart. */
static const double COSTLY_OVERRUN = 1.7;

enum {
    HIGHEST_PLACE = 96, /* with no known limit: 4096 times the grid's unit, or the guess */
    QUIET_ROWS = 2048,  /* of a step over all repeats, past which more do not sharpen a race */
    FEWEST_REPEATS = 2,
    /* An alpha that stalls just above the target dips below it now and then, but seldom for long.
     */
    HOLD = 2,
    BETAS = 9, /* that may race: 1 − 2^−k, from 0 to 0.996 */
    MOST_TRIED = BETAS * CB_MOST_PLACES
};

typedef struct search {
    cb_experiment *experiment;
    const cb_task *model;
    const cb_sweep_point *before;
    cb_sweep_point *point;
    cb_task race;
    cb_runs tried; /* beta after beta */

    /* The part of the search that is at one beta. */
    double beta;
    size_t first; /* of its runs */
    double unit;  /* the alpha at place 0 */
    cb_alpha_grid grid;
} search;

static bool gave_up(const search *s, const cb_run *run) {
    return s->race.rules.ends_when_level && cb_last_step(run) < s->model->rules.log.last_step;
}

/* For a target that may be out of reach. Ever smaller alphas would get ever so little nearer, and
 * take ever longer, so the larger wins unless the other is clearly nearer. */
static bool is_nearer(cb_goal goal, const cb_run *run, const cb_run *other) {
    const double gap = fabs(cb_last_mean(run, goal.metric) - goal.target);
    const double other_gap = fabs(cb_last_mean(other, goal.metric) - goal.target);
    return run->grid_place > other->grid_place ? CLEARLY_NEARER * gap <= other_gap
                                               : gap < CLEARLY_NEARER * other_gap;
}

/* Fewer steps win. Where neither reached the target, one that kept falling beats one that did not,
 * and then the better metric wins; else the smaller alpha. */
static bool beats(const search *s, const cb_run *run, const cb_run *other) {
    const cb_metric metric = s->race.rules.goal.metric;
    if (run->outcome == CB_OUTCOME_REACHED || other->outcome == CB_OUTCOME_REACHED) {
        return fmin(run->steps_to_target, INFINITY) < fmin(other->steps_to_target, INFINITY);
    }
    if (run->outcome != CB_OUTCOME_DIVERGED && other->outcome != CB_OUTCOME_DIVERGED &&
        (s->race.rules.ends_when_stuck ||
         cb_solution_misses(s->experiment->problem, s->race.rules.goal))) {
        return is_nearer(s->race.rules.goal, run, other);
    }
    const bool failed = run->outcome == CB_OUTCOME_DIVERGED || gave_up(s, run);
    if (other->outcome == CB_OUTCOME_DIVERGED || gave_up(s, other)) {
        return !failed || run->grid_place < other->grid_place;
    }
    return !failed && cb_is_better(metric, cb_last_mean(run, metric), cb_last_mean(other, metric));
}

/* Collective. The best that has ended among the runs from `first` up to `end`, or NULL. */
static const cb_run *best_among(const search *s, size_t first, size_t end) {
    const cb_run *runs = s->tried.items;
    size_t best = SIZE_MAX;
    for (size_t i = first; runs != NULL && i < end; i++) {
        if (runs[i].outcome != CB_OUTCOME_STOPPED &&
            (best == SIZE_MAX || beats(s, &runs[i], &runs[best]))) {
            best = i;
        }
    }
    cb_broadcast(s->experiment->context, &best, sizeof best);
    return best == SIZE_MAX ? NULL : &runs[best];
}

/* One past the runs at the present beta. A resumed search may have gone on to others. */
static size_t end_of_beta(const search *s) {
    size_t end = s->first;
    while (end < s->tried.count && end - s->first < CB_MOST_PLACES &&
           cb_beta_of_run(&s->tried.items[end]) == s->beta) {
        end++;
    }
    return end;
}

static void open_grid(search *s) {
    cb_problem *problem = s->experiment->problem;
    const cb_method *method = s->model->method;
    const cb_sweep_point *point = s->point;
    const cb_run *best = best_among(s, 0, s->first);
    const double guess = isnan(point->alpha) ? cb_guess_alpha(problem, method, s->race.rules.goal,
                                                              point->batch, s->beta)
                                             : point->alpha;
    s->unit =
        cb_is_linear(method) ? cb_safe_alpha_of(problem, method, point->batch, s->beta) : guess;
    /* Some guesses are rough, and the best alpha rises with the batch. */
    const bool follows = isnan(point->alpha) && s->race.rules.ends_when_level && s->before != NULL;
    /* A run whose alpha falls, or whose batch grows, may start above the limit of a constant one.
     */
    const double limit = cb_drops_or_grows(method) || cb_only_estimates(problem, method) ? NAN
                         : cb_is_plain_sgd(method)
                             ? cb_step_sizes_at(s->experiment, point->batch)->alpha_max
                             : point->alpha_max;
    s->grid = (cb_alpha_grid){
        .start = best != NULL ? (int)best->grid_place
                              : cb_place_near(s->unit, follows ? s->before->alpha : guess),
        .top = isnan(limit) ? HIGHEST_PLACE + cb_place_near(s->unit, fmax(guess, s->unit))
                            : cb_place_below(s->unit, limit)};
    cb_broadcast(s->experiment->context, &s->grid, sizeof s->grid);
}

static bool has_open_race(const search *s, size_t end) {
    for (size_t i = s->first; i < end; i++) {
        if (s->tried.items[i].outcome == CB_OUTCOME_STOPPED) {
            return true;
        }
    }
    return false;
}

/* Returns whether there is one. */
static bool add_next_race(search *s) {
    const cb_run *best = best_among(s, s->first, s->tried.count);
    s->grid.best = best != NULL ? (int)best->grid_place : 0;
    for (s->grid.count = 0; s->first + s->grid.count < s->tried.count; s->grid.count++) {
        s->grid.tried[s->grid.count] = (int)s->tried.items[s->first + s->grid.count].grid_place;
    }
    int places[CB_MOST_PLACES_AT_ONCE];
    double alphas[CB_MOST_PLACES_AT_ONCE] = {0};
    const size_t count = cb_next_places(&s->grid, places);
    for (size_t i = 0; i < count; i++) {
        alphas[i] = cb_alpha_at_place(s->unit, places[i]);
    }
    cb_broadcast(s->experiment->context, alphas, sizeof alphas);
    for (size_t i = 0; i < count; i++) {
        cb_run *run = cb_add_run(&s->tried, s->model->method, s->point->batch, alphas[i], s->beta);
        run->grid_place = places[i];
        run->predicted_steps = s->point->predicted_steps;
        cb_save_run(run);
    }
    return count > 0;
}

/* Races alphas at one beta until the best is found, and moves on past their runs. */
static cb_status search_at_beta(search *s, double beta) {
    cb_session *session = s->experiment->session;
    cb_task *race = &s->race;
    const cb_task_progress *whole = &s->model->progress;
    s->beta = beta;
    open_grid(s);
    size_t end = end_of_beta(s);
    while (has_open_race(s, end) || (end == s->tried.count && add_next_race(s))) {
        CB_TRY(cb_session_check_result(session));
        end = end_of_beta(s);
        const cb_run *best = best_among(s, 0, end);
        if (best != NULL && best->outcome == CB_OUTCOME_REACHED) {
            /* Beyond the step at which the best so far ended, no other can win. */
            race->rules.log.last_step = cb_last_step(best);
        }
        race->runs = s->tried.items + s->first;
        race->count = end - s->first;
        race->progress.share = (whole->before + whole->share - race->progress.before) / 2;
        CB_TRY(cb_run_task(s->experiment, race));
        race->progress.before += race->progress.share;
        CB_TRY(cb_session_checkpoint(session));
    }
    s->first = end;
    return CB_OK;
}

static double beta_number(int k) {
    return 1 - ldexp(1, -k);
}

/* From the beta of the batch before, up while that wins; if the first move loses, down. */
static cb_status search_betas(search *s) {
    int start = 0;
    while (s->before != NULL && start + 1 < BETAS && beta_number(start) < s->before->beta) {
        start++;
    }
    CB_TRY(search_at_beta(s, beta_number(start)));
    int best = start;
    for (int move = 1; move >= -1 && best == start; move -= 2) {
        for (int k = start + move; k >= 0 && k < BETAS && best == k - move; k += move) {
            CB_TRY(search_at_beta(s, beta_number(k)));
            const cb_run *winner = best_among(s, 0, s->first);
            best = winner != NULL && winner->beta == beta_number(k) ? k : best;
        }
    }
    return CB_OK;
}

static cb_status record_choice(const search *s, cb_pool *pool) {
    cb_session *session = s->experiment->session;
    const size_t count = s->tried.count;
    const cb_run *best = best_among(s, 0, s->first);
    if (best == NULL || s->first != count) {
        return cb_session_check_state(session,
                                      cb_refuse_record(session->context, cb_session_state(session),
                                                       TRIED_KEY, "are not of this search"));
    }
    cb_sweep_point *point = s->point;
    const size_t earlier = point->tried_alphas.count > 0 && point->tried_steps.count > 0;
    const size_t all = earlier + count;
    double *values = CB_TAKE(pool, double, 3 * all);
    CB_TRY(cb_pool_agree(session->context, pool, "the alphas that were tried"));
    for (size_t i = 0; i < all; i++) {
        const cb_run *run = i < earlier ? NULL : &s->tried.items[i - earlier];
        values[i] = run != NULL ? run->alpha : point->tried_alphas.items[0];
        values[all + i] = run != NULL ? run->steps_to_target : point->tried_steps.items[0];
        values[2 * all + i] = run != NULL ? run->beta : point->beta;
    }
    point->alpha = best->alpha;
    point->beta = best->beta;
    point->tried_alphas = (cb_numbers){values, all};
    point->tried_steps = (cb_numbers){values + all, all};
    point->tried_betas = isnan(best->beta) ? (cb_numbers){0} : (cb_numbers){values + 2 * all, all};
    cb_save_point(point);
    cb_remove(cb_session_state(session), TRIED_KEY);
    return cb_session_check_result(session);
}

static cb_status load_tried(search *s, cb_pool *pool) {
    cb_context *context = s->experiment->context;
    cb_node *state = cb_session_state(s->experiment->session);
    cb_node *list = cb_get(state, TRIED_KEY);
    list = list != NULL ? list : cb_put_list(state, TRIED_KEY);
    CB_TRY(cb_load_runs(context, list, MOST_TRIED, pool, &s->tried));
    for (const cb_run *run = s->tried.items; run < s->tried.items + s->tried.count; run++) {
        if (run->batch != s->point->batch || run->grid_place == CB_ABSENT) {
            return cb_refuse_record(context, run->node, "batch", "is not of the search under way");
        }
    }
    return CB_OK;
}

static cb_status search_all(search *s, cb_pool *pool) {
    CB_TRY(cb_session_check_state(s->experiment->session, load_tried(s, pool)));
    const double beta = isnan(s->point->beta) ? cb_beta_of(s->model->method, true) : s->point->beta;
    CB_TRY(isnan(beta) ? search_betas(s) : search_at_beta(s, beta));
    return record_choice(s, pool);
}

/* Collective. Where a logged point is costly, a race takes few repeats of a large batch. It also
 * logs nothing before half the rows that the batch before needed, since a larger one needs no
 * fewer. */
static void spare_work(search *s) {
    cb_run_rules *rules = &s->race.rules;
    const int64_t enough = QUIET_ROWS / s->point->batch;
    const int64_t repeats = enough > FEWEST_REPEATS ? enough : FEWEST_REPEATS;
    rules->repeats = repeats < rules->repeats ? repeats : rules->repeats;
    if (s->before != NULL && !cb_drops_or_grows(s->model->method)) {
        rules->log.first_step = (int64_t)(s->before->rows_seen / (double)s->point->batch / 2);
        cb_broadcast(s->experiment->context, &rules->log.first_step, sizeof rules->log.first_step);
    }
}

cb_status cb_search_alpha(cb_experiment *experiment, const cb_task *model,
                          const cb_sweep_point *before, cb_sweep_point *point) {
    search s = {.experiment = experiment, .model = model, .before = before, .point = point};
    s.race = *model;
    s.race.is_race = true;
    s.race.rules.hold = HOLD;
    s.race.rules.log.every = 0;
    s.race.rules.with_noise_scale = s.race.rules.with_weights = false;
    const cb_metric metric = model->rules.goal.metric;
    s.race.rules.metrics &= 1U << CB_METRIC_LOSS | 1U << model->rules.watched | 1U << metric;
    /* Nothing tells these where they will stall, and an alpha that does would never end its race.
     */
    s.race.rules.ends_when_level = (cb_is_absolute(metric) || !cb_is_linear(model->method)) &&
                                   !cb_drops_or_grows(model->method);
    s.race.progress.expected_steps *= model->rules.log.costly_loss ? COSTLY_OVERRUN : 1;
    s.race.first_repeat = FIRST_RACING_REPEAT;
    const bool is_wide =
        !experiment->problem->stats.exact && !cb_began_without(experiment->session, "race");
    if (is_wide || (cb_is_absolute(metric) && model->rules.log.costly_loss)) {
        spare_work(&s);
    }
    cb_pool pool = {0};
    const cb_status status = search_all(&s, &pool);
    cb_pool_release(&pool);
    return status;
}

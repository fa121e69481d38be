#include "theory/predictor/integrator.h"

typedef struct cb_tolerances {
    double bend;   /* the second difference of a metric, against the metric */
    double change; /* of a setting within a stretch, against the setting */
    double weight; /* of one stretch in an average */
    int least;     /* calm stretches before their length doubles */
    double most;   /* stretches before it must: faster swings are then averaged over */
    size_t shapes; /* of the mean, at most */
    double legs;   /* of a round, at least, where the mean has shapes */
} tolerances;

static const tolerances TOLERANCES[] = {
    [CB_FINE] = {.bend = 0.01,
                 .change = 0.02,
                 .weight = 0.25,
                 .least = 8,
                 .most = 4096,
                 .shapes = CB_MOST_SHAPES,
                 .legs = 8},
    [CB_COARSE] = {.bend = 0.1,
                   .change = 0.15,
                   .weight = 0.7,
                   .least = 3,
                   .most = 32,
                   .shapes = 10,
                   .legs = 2},
};

/* Up to this Q, an average is a plain sum over each stretch, and one propagator serves them all. */
static const double MOST_SUMMED_POWER = 200;

static const double IDLE = 1e-3;       /* e-foldings of the fastest axis that may be misplaced */
static const double VANISHED = 1e-280; /* a metric */
static const double SETTLED = 1e-4;    /* the change of a metric while the steps double */
static const double FAR_BELOW = 1e-6;  /* a target */

/* No run is longer than the first. On a system that is slower yet, steps are counted up to the
 * second. */
static const double LONGEST_RUN = 0x1p62;
static const double LAST_STEP = 0x1p160;

enum {
    MOST_LEGS = 4096,
    SPARE_LEGS = 64 /* enough to end any round, whatever its alphas */
};

enum {
    JUDGED,
    ITERATE
};

cb_integrator cb_integrator_take(const cb_context *context, cb_pool *pool, const cb_model *model,
                                 const cb_mean *mean, double rows, double shuffled_rows) {
    return (cb_integrator){.context = context,
                           .moments = cb_run_moments_take(context, pool, model, mean),
                           .legs = CB_TAKE(pool, cb_leg, MOST_LEGS),
                           .rows = rows,
                           .shuffled_rows = shuffled_rows};
}

static bool is_summed(const cb_method *method) {
    return method->has_average && method->average <= MOST_SUMMED_POWER;
}

static double round_steps(const cb_integrator *it) {
    return (double)cb_round_steps(it->run.method);
}

/* The steps of a stretch. */
static double length_at(const cb_integrator *it, int level) {
    return ldexp(round_steps(it), level);
}

/* Under `local`, that of one worker. */
static double noise_batch(const cb_integrator *it, const cb_method *method, int64_t batch) {
    const double workers = method->local > 0 ? (double)method->workers : 1;
    return cb_noise_batch((double)batch / workers, it->shuffled_rows / workers);
}

static cb_step_settings settings_at(const cb_integrator *it, cb_schedule *schedule, double step) {
    const cb_run_settings *run = &it->run;
    const int64_t whole = (int64_t)fmin(step, LONGEST_RUN);
    return (cb_step_settings){
        .alpha = run->alpha * cb_alpha_factor(schedule, whole),
        .batch = noise_batch(it, run->method, cb_phase_at(schedule, whole)->batch),
        .weight = is_summed(run->method)
                      ? 1
                      : cb_average_weight(run->method, floor(step / round_steps(it))),
    };
}

static cb_stretch plain_stretch(const cb_run_settings *run, double alpha, double batch) {
    const cb_method *method = run->method;
    cb_stretch stretch = {.step = cb_linear_step_of(method, alpha, run->beta), .batch = batch};
    if (method->local > 0) {
        stretch.batch = (double)method->workers;
        stretch.round = (cb_round){.steps = method->local, .batch = batch, .alpha = alpha};
    }
    return stretch;
}

cb_stretch cb_integrator_steady(const cb_integrator *integrator, const cb_run_settings *run) {
    return plain_stretch(run, run->alpha, noise_batch(integrator, run->method, run->batch));
}

/* At the mean of the settings of its first and last steps. */
static cb_stretch stretch_between(const cb_run_settings *run, cb_step_settings first,
                                  cb_step_settings last) {
    cb_stretch stretch =
        plain_stretch(run, (first.alpha + last.alpha) / 2, (first.batch + last.batch) / 2);
    if (cb_is_averaged(run->method)) {
        const double weight = (first.weight + last.weight) / 2;
        cb_linear_step_add_average(&stretch.step, weight, is_summed(run->method) ? 0 : weight);
    }
    return stretch;
}

static void measure(cb_integrator *it) {
    const bool averaged = cb_is_averaged(it->run.method);
    it->at_end[ITERATE] = cb_run_moments_metrics(&it->moments, 0);
    it->at_end[JUDGED] = averaged ? cb_run_moments_metrics(&it->moments, it->moments.vectors - 1)
                                  : it->at_end[ITERATE];
}

void cb_integrator_start(cb_integrator *integrator, const cb_run_settings *run,
                         cb_resolution resolution) {
    cb_integrator *it = integrator;
    *it = (cb_integrator){.context = it->context,
                          .moments = it->moments,
                          .legs = it->legs,
                          .rows = it->rows,
                          .shuffled_rows = it->shuffled_rows,
                          .run = *run};
    it->schedule = cb_schedule_of(run->method, run->batch, run->length, it->rows);
    it->tolerances = &TOLERANCES[resolution];
    it->most_stretches = it->tolerances->most;
    it->settings = settings_at(it, &it->schedule, 0);
    cb_run_moments_start(&it->moments,
                         stretch_between(run, it->settings, it->settings).step.vectors,
                         cb_is_averaged(run->method), it->tolerances->shapes);
    measure(it);
    it->at_begin[JUDGED] = it->at_begin[ITERATE] = it->at_end[JUDGED];
}

static bool is_near(double a, double b, double tolerance) {
    return fabs(a - b) <= tolerance * fmax(a, b);
}

/* Whether a stretch of this length may take the two as one. */
static bool are_alike(const cb_integrator *it, cb_step_settings a, cb_step_settings b,
                      double length) {
    const double tolerance = it->tolerances->change;
    const double reach = length * fmax(it->run.method->outer, 1);
    const bool idle = fabs(a.alpha - b.alpha) * reach <= IDLE * (1 - it->run.beta);
    return (idle || is_near(a.alpha, b.alpha, tolerance)) && is_near(a.batch, b.batch, tolerance) &&
           is_near(a.weight, b.weight, tolerance);
}

/* Until then a flat curve may still move: the slowest axis has yet to, or the schedule. */
static double earliest_rest(const cb_integrator *it) {
    const cb_method *method = it->run.method;
    if (cb_anneals(method)) {
        return INFINITY;
    }
    const cb_mean *mean = it->moments.mean;
    const double memory = 1 - it->run.beta;
    const double round = round_steps(it);
    /* A round pulls no axis by much more than 1. */
    const double slowest = it->run.alpha * mean->lambda[mean->dimension - 1];
    const double pull = method->local > 0 ? method->outer * fmin(slowest, 1 / round) : slowest;
    return (double)method->warmup + round / memory + round / (1 - method->ema) + memory / pull;
}

static double last_step(const cb_integrator *it) {
    const cb_method *method = it->run.method;
    if (method->schedule != CB_DECAY_NONE) {
        return (double)it->run.length;
    }
    return cb_drops_or_grows(method) ? LONGEST_RUN
                                     : fmin(fmax(1e6 * earliest_rest(it), LONGEST_RUN), LAST_STEP);
}

/* Whether the settings are alike all along these steps. Gives those of the last. */
static bool is_even(const cb_integrator *it, cb_schedule ahead, double begin, double length,
                    cb_step_settings *last) {
    const cb_step_settings first = settings_at(it, &ahead, begin);
    const cb_step_settings middle = settings_at(it, &ahead, begin + floor(length / 2));
    *last = settings_at(it, &ahead, begin + length - 1);
    return are_alike(it, first, middle, length) && are_alike(it, first, *last, length);
}

/* Cuts the next stretch's round into legs, which follow the schedule unless it has one alpha. */
static void add_legs(const cb_integrator *it, cb_round *round) {
    const double steps = (double)round->steps;
    const double longest = it->moments.shapes > 0 ? fmax(steps / it->tolerances->legs, 1) : steps;
    cb_schedule schedule = it->schedule;
    round->legs = it->legs;
    for (int64_t done = 0; done < round->steps;) {
        cb_leg leg = {round->alpha, ilogb(fmin(longest, steps - (double)done))};
        if (isnan(round->alpha)) {
            const double begin = it->end + (double)done;
            const cb_step_settings first = settings_at(it, &schedule, begin);
            cb_step_settings last = first;
            while (!is_even(it, schedule, begin, ldexp(1, leg.level), &last) && leg.level > 0 &&
                   round->leg_count < MOST_LEGS - SPARE_LEGS) {
                leg.level--;
            }
            leg.alpha = (first.alpha + last.alpha) / 2;
        }
        it->legs[round->leg_count++] = leg;
        done += INT64_C(1) << leg.level;
    }
}

/* Shortens the next stretch until the settings are alike all along it, and returns it. */
static cb_stretch next_stretch(cb_integrator *it) {
    const cb_run_settings *run = &it->run;
    const double round = round_steps(it);
    const cb_step_settings first = settings_at(it, &it->schedule, it->end);
    if (!are_alike(it, it->settings, first, length_at(it, it->level))) {
        it->level = it->calm = 0;
        it->last_jump = it->end;
    }
    double longest = last_step(it) - it->end;
    if (is_summed(run->method)) {
        const double weight = cb_average_weight(run->method, it->end / round);
        longest = fmin(longest, round * it->tolerances->weight / weight);
    }

    for (; it->level > 0; it->level--) {
        const double length = length_at(it, it->level);
        if (length <= longest && is_even(it, it->schedule, it->end, length, &it->settings)) {
            break;
        }
    }
    it->settings = it->level > 0 ? it->settings : first;
    cb_stretch stretch = stretch_between(run, first, it->settings);
    stretch.level = it->level;
    if (run->method->local > 0) {
        /* A single round is not shortened, so alpha may move within it. */
        stretch.round.alpha =
            it->level == 0 && cb_is_scheduled(run->method) ? NAN : stretch.round.alpha;
        add_legs(it, &stretch.round);
    }
    return stretch;
}

/* The largest second difference of a metric, as it would be over equal stretches. */
static double find_bend(const cb_integrator *it, const cb_point *earlier, double earlier_length) {
    const double length = it->end - it->begin;
    double bend = 0;
    for (size_t k = 0; k < 4; k++) {
        const double at_begin = it->at_begin[k / 2].metrics[k % 2];
        const double rise = it->at_end[k / 2].metrics[k % 2] - at_begin;
        const double earlier_rise = at_begin - earlier[k / 2].metrics[k % 2];
        bend = fmax(bend, fabs(rise - earlier_rise * length / earlier_length) / at_begin);
    }
    return bend * 2 * length / (length + earlier_length);
}

static void choose_level(cb_integrator *it, double bend) {
    const tolerances *t = it->tolerances;
    const double shortest = (it->end - it->last_jump) / it->most_stretches / 2;
    const double length = length_at(it, it->level);
    it->calm = bend < t->bend / 2 ? it->calm + 1 : 0;
    if (it->calm >= t->least || length < shortest) {
        it->level++;
        it->calm = 0;
    } else if (bend > 3 * t->bend && it->level > 0 && length / 4 >= shortest) {
        it->level--;
    }
}

static void advance(cb_integrator *it) {
    const cb_stretch stretch = next_stretch(it);
    const double updates = ldexp(1, stretch.level);
    if (is_summed(it->run.method)) {
        /* a ← (1 − renewed)·a + renewed·(the mean of the stretch's iterates) */
        const size_t average = it->moments.vectors - 1;
        const double weight =
            cb_average_weight(it->run.method, it->end / round_steps(it) + (updates - 1) / 2);
        const double renewed = -expm1(updates * log1p(-weight));
        cb_run_moments_scale(&it->moments, average, (1 - renewed) * updates / renewed);
        cb_run_moments_advance(&it->moments, &stretch);
        cb_run_moments_scale(&it->moments, average, renewed / updates);
    } else {
        cb_run_moments_advance(&it->moments, &stretch);
    }
    const cb_point earlier[] = {it->at_begin[JUDGED], it->at_begin[ITERATE]};
    const double earlier_length = fmax(it->end - it->begin, 1);
    it->at_begin[JUDGED] = it->at_end[JUDGED];
    it->at_begin[ITERATE] = it->at_end[ITERATE];
    it->begin = it->end;
    it->end += length_at(it, stretch.level);
    measure(it);
    choose_level(it, find_bend(it, earlier, earlier_length));
}

static bool has_vanished(const cb_integrator *it) {
    const double *metrics = it->at_end[JUDGED].metrics;
    return metrics[CB_METRIC_LOSS] + metrics[CB_METRIC_ERROR] < VANISHED;
}

static bool has_ended(const cb_integrator *it) {
    return isinf(it->at_end[JUDGED].metrics[CB_METRIC_LOSS]) || has_vanished(it) ||
           it->end >= last_step(it) || cb_is_signalled(it->context);
}

cb_point cb_integrator_at(cb_integrator *integrator, double step) {
    cb_integrator *it = integrator;
    while (step > it->end && !has_ended(it)) {
        advance(it);
    }
    if (step > it->end && has_vanished(it)) {
        return it->moments.mean->floor;
    }
    cb_point point = it->at_end[JUDGED];
    for (size_t k = 0; step < it->end && k < CB_LENGTH(point.metrics); k++) {
        const double share = (step - it->begin) / (it->end - it->begin);
        point.metrics[k] =
            pow(it->at_begin[JUDGED].metrics[k], 1 - share) * pow(point.metrics[k], share);
    }
    return point;
}

/* Advances until the metric is down to `level`, which is returned as true, or until it settles. */
static bool descend(cb_integrator *it, cb_metric metric, double level, double most) {
    double next_check = earliest_rest(it);
    double checked = INFINITY;
    const double *value = &it->at_end[JUDGED].metrics[metric];
    /* A floor would hide that the excess still falls. */
    const double *excess =
        cb_is_absolute(metric) ? &it->at_end[JUDGED].metrics[CB_METRIC_LOSS] : value;
    /* However steep the fall, a stretch must be well short of one e-folding. */
    it->most_stretches = fmax(it->most_stretches, 4 * log(*value / fmax(level, VANISHED)));
    while (*value > level && it->end <= most && !has_ended(it)) {
        if (it->end >= next_check) {
            if (fabs(*excess - checked) <= SETTLED * *excess) {
                break;
            }
            checked = *excess;
            next_check = 2 * it->end;
        }
        advance(it);
    }
    return *value <= level;
}

double cb_integrator_steps(cb_integrator *integrator, cb_goal goal, double most) {
    cb_integrator *it = integrator;
    const double level = cb_level_of(goal, it->at_end[JUDGED].metrics[goal.metric]);
    if (!descend(it, goal.metric, level, most)) {
        return INFINITY;
    }
    const double before = it->at_begin[JUDGED].metrics[goal.metric];
    const double after = it->at_end[JUDGED].metrics[goal.metric];
    return it->begin + (it->end - it->begin) * cb_crossing_share(before, after, level);
}

double cb_integrator_stall(cb_integrator *integrator, cb_goal goal) {
    cb_integrator *it = integrator;
    const double *value = &it->at_end[JUDGED].metrics[goal.metric];
    const double start = *value;
    if (cb_is_absolute(goal.metric)) {
        const double loss = it->at_end[JUDGED].metrics[CB_METRIC_LOSS];
        descend(it, CB_METRIC_LOSS, FAR_BELOW * FAR_BELOW * loss, INFINITY);
        return *value;
    }
    return descend(it, goal.metric, FAR_BELOW * goal.target * start, INFINITY) ? 0 : *value / start;
}

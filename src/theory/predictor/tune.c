#include "theory/predictor/tune.h"

#include "theory/predictor/search.h"

#include <limits.h>

/* The models' stability limits may err on the high side, seldom by more than these leave. */
static const double MOST_OF_LIMIT = 0.995;
static const double MOST_OF_LIMIT_WITH_MOMENTUM = 0.99;

/* A scan of beta ends once the steps are this many times the fewest. */
static const double CLEARLY_WORSE = 1.25;
static const double WORTH_MORE_BETA = 0.99; /* or a run of two steps would take a beta near 1 */

/* Alpha is the safe one times 2^(place/32). 1 − beta is 10^(−place/20), to two digits. */
enum {
    PER_OCTAVE = 32,
    LOWEST_ALPHA = -400 * PER_OCTAVE,
    PER_DECADE = 20,
    HIGHEST_BETA = 6 * PER_DECADE,
    BETA_STRIDE = 10,
    FINE_BETA_STRIDE = 2, /* where few betas may be stable, or the steps have several valleys */
    ABOVE_LIMIT = 4 * PER_OCTAVE /* how far a run that eases its steps may start */
};

typedef struct tuning {
    cb_solver *solver;
    cb_goal goal;
    cb_run_settings run;
    cb_resolution resolution;
    int places[HIGHEST_BETA + 1]; /* of the best alpha at each beta that was tried */
    int guess;                    /* for the next */
} tuning;

static double beta_at(int place) {
    double scale = 100;
    for (; place >= PER_DECADE; place -= PER_DECADE) {
        scale *= 10;
    }
    return (scale - round(100 * pow(10, -(double)place / PER_DECADE))) / scale;
}

static double alpha_at(const tuning *t, int place) {
    return exp2((double)place / PER_OCTAVE) *
           cb_alpha_safe_of_method(&t->solver->moments, t->run.method, (double)t->run.batch,
                                   t->run.beta);
}

static cb_status find_steps(tuning *t, double most, double *steps) {
    if (cb_is_signalled(t->solver->context)) {
        return CB_STOPPED;
    }
    return cb_solve_steps(t->solver, &t->run, t->resolution, t->goal, most, steps, NULL);
}

static cb_status try_alpha(void *user, int place, double most, double *steps) {
    tuning *t = user;
    t->run.alpha = alpha_at(t, place);
    return find_steps(t, most, steps);
}

/* Whether the run lowers its alpha or its noise, and so may start unstable. */
static bool eases(const tuning *t) {
    return cb_drops_or_grows(t->run.method);
}

/* Goes on from the best of a scan above the limit, if that beats the search below it. */
static cb_status search_above(cb_search *s, int top) {
    const int stride = PER_OCTAVE / 4;
    for (int place = top + stride; place <= top + ABOVE_LIMIT; place += stride) {
        double steps = 0;
        CB_TRY(s->find_steps(s->user, place, s->steps, &steps));
        if (steps < s->steps) {
            s->low = place - stride;
            s->best = place;
            s->high = place + stride;
            s->steps = steps;
        }
    }
    s->high = s->high == top + 1 ? top + stride : s->high;
    return CB_OK;
}

/* At the run's beta, from the guess or the limit. Leaves the best as the next guess. */
static cb_status tune_alpha(tuning *t, double limit, double *steps) {
    const double share = t->run.beta > 0 ? MOST_OF_LIMIT_WITH_MOMENTUM : MOST_OF_LIMIT;
    const int top = (int)floor(PER_OCTAVE * log2(share * limit / alpha_at(t, 0)));
    const bool coarse = t->resolution == CB_COARSE;
    cb_search s = {.find_steps = try_alpha,
                   .user = t,
                   .stride = coarse ? 4 : 3,
                   .bracket = coarse ? 8 : 2,
                   .low = LOWEST_ALPHA,
                   .best = t->guess < top ? t->guess : top,
                   .high = top + 1};
    CB_TRY(try_alpha(t, s.best, INFINITY, &s.steps));
    CB_TRY(cb_search_bracket(&s));
    CB_TRY(eases(t) ? search_above(&s, top) : CB_OK);
    CB_TRY(cb_search_narrow(&s));
    t->guess = isinf(s.steps) ? top : s.best;
    t->run.alpha = alpha_at(t, isinf(s.steps) ? 0 : s.best);
    *steps = s.steps;
    return CB_OK;
}

static cb_status try_beta_and_alphas(void *user, int place, double most, double *steps) {
    (void)most; /* the search for alpha needs the steps of a losing beta too */
    tuning *t = user;
    double limit = 0;
    t->run.beta = beta_at(place);
    CB_TRY(cb_solve_limit(t->solver, &t->run, CB_COARSE, &limit));
    CB_TRY(tune_alpha(t, limit, steps));
    t->places[place] = t->guess;
    return CB_OK;
}

static cb_status try_beta(void *user, int place, double most, double *steps) {
    tuning *t = user;
    double limit = 0;
    t->run.beta = beta_at(place);
    CB_TRY(cb_solve_limit(t->solver, &t->run, CB_COARSE, &limit));
    *steps = INFINITY;
    return t->run.alpha < limit || eases(t) ? find_steps(t, CLEARLY_WORSE * most, steps) : CB_OK;
}

/* Brackets the best of every `stride`th beta from `first`, and of 0, whose steps are known. */
static cb_status scan_betas(cb_search *s, int first, int stride) {
    for (int last = 0, place = first; place <= HIGHEST_BETA; last = place, place += stride) {
        double steps = 0;
        CB_TRY(s->find_steps(s->user, place, s->steps, &steps));
        if (steps < WORTH_MORE_BETA * s->steps) {
            s->low = last;
            s->best = place;
            s->high = place + 1;
            s->steps = steps;
        } else if (last == s->best) {
            s->high = place;
        }
        if (steps > CLEARLY_WORSE * s->steps) {
            break;
        }
    }
    return CB_OK;
}

/* The steps can be flat over decades of 1 − beta before they dip, so a scan comes before the
 * search. */
static cb_status tune_beta(tuning *t) {
    const bool alone = !isnan(t->run.alpha);
    const int stride = alone || eases(t) ? FINE_BETA_STRIDE : BETA_STRIDE;
    cb_search s = {
        .find_steps = alone ? try_beta : try_beta_and_alphas, .user = t, .bracket = 2, .low = -1};
    CB_TRY(s.find_steps(t, 0, INFINITY, &s.steps));
    /* The best 1/(1 − beta) is seldom far below the root of SGD's updates. */
    const double updates = s.steps / (double)cb_round_steps(t->run.method);
    const double skipped = alone || isinf(s.steps) ? 0 : PER_DECADE * log10(sqrt(updates) / 4);
    CB_TRY(scan_betas(&s, stride * (int)fmax(fmin(skipped, HIGHEST_BETA) / stride, 1), stride));
    t->guess = t->places[s.best];
    CB_TRY(cb_search_narrow(&s));
    t->run.beta = beta_at(s.best);
    t->guess = t->places[s.best];
    return CB_OK;
}

cb_status cb_tune(cb_solver *solver, cb_goal goal, cb_run_settings *run, double *alpha_max) {
    const bool tunes_alpha = isnan(run->alpha);
    const bool tunes_beta = isnan(run->beta);
    tuning t = {.solver = solver,
                .goal = goal,
                .run = *run,
                .resolution = tunes_alpha ? CB_COARSE : CB_FINE,
                .guess = INT_MAX};
    if (tunes_beta) {
        CB_TRY(tune_beta(&t));
    }
    CB_TRY(cb_solve_limit(solver, &t.run, CB_FINE, alpha_max));
    if (tunes_alpha) {
        double steps = 0;
        if (cb_has_modes(solver, &t.run)) {
            t.guess = INT_MAX; /* so that a beta of 0 gives just what sgd does */
        } else if (!tunes_beta) {
            CB_TRY(tune_alpha(&t, *alpha_max, &steps));
        }
        t.resolution = CB_FINE;
        CB_TRY(tune_alpha(&t, *alpha_max, &steps));
    }
    *run = t.run;
    return CB_OK;
}

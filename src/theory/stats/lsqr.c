/* LSQR (Paige and Saunders, 1982) on X/√m over √ridge·I, for all outputs in the same passes.
 * Started from zero it stays in the row space, so it finds the least-norm solution. Plain loops,
 * unlike BLAS, round alike on every node, which keeps the ranks' copies of the recurrence in step.
 *
 * With fewer rows than columns the rows can usually all be fitted, and then weights on them do not
 * change the solution. So it first weighs them to one norm, which converges sooner, and goes on
 * without the weights if a residual remains. */
#include "theory/stats/lsqr.h"

#include "base/collective.h"
#include "data/pass.h"
#include "theory/stats/forecast.h"
#include "theory/stats/parts.h"

#include <math.h>
#include <string.h>

static const double CONVERGED = 1e-14;

/* A residual this far out of the range of X will hardly be fitted. */
static const double OUT_OF_RANGE = 1e-3;

/* Of the mean ‖x‖². A shorter row may be only rounding, and gets no more weight. */
static const double SHORTEST_ROW = 1e-4;

/* Small systems may take more steps, up to about this many visits to an entry. */
static const double MOST_VISITS = 4e9;

enum {
    LEAST_STEP_LIMIT = 1000,
    MOST_STEP_LIMIT = 20000,
    LEAST_TRIAL = 8, /* steps before a forecast is believed, */
    TRIAL_SHARE = 32 /* and the patience over this */
};

/* One output's scalars, named as in the paper. */
typedef struct recurrence {
    double alpha;
    double beta;
    double rho_bar;
    double phi_bar;
    double y_norm;
    double x_norm; /* the longest column of the bidiagonal: at least half of ‖X‖ soon */
    double misfit;
    double in_range; /* ‖Xᵀr‖/(‖X‖‖r‖) */
} recurrence;

typedef struct lsqr {
    const cb_system *system;
    cb_lsqr *problem;
    size_t width;
    cb_pass pass;
    recurrence *outputs;
    double *u;       /* rows × outputs, each still times its beta */
    double *v;       /* outputs × columns, like the next two */
    double *search;  /* the direction of the next update */
    double *images;  /* Xᵀu, followed by each ‖u‖² so that one sum serves both */
    double *squares; /* those */
    double *scaled;  /* Sv, where there are scales */
    double *ridge_u; /* the part of u beside √ridge·I, where there is a ridge */
    double *weights; /* of the shard's rows, or NULL */
    bool started;
} lsqr;

static void advance_u(void *user, const cb_products *products) {
    const lsqr *s = user;
    for (size_t k = 0; k < products->width; k++) {
        const recurrence *r = &s->outputs[k];
        const double kept = r->beta > 0 ? r->alpha / r->beta : 0;
        double squares = 0;
        for (size_t i = 0; i < products->rows; i++) {
            const size_t at = (products->first + i) * products->width + k;
            double *product = &products->values[i * products->width + k];
            const bool starts_from_y = !s->started && s->problem->aim == NULL;
            const double weight = s->weights == NULL ? 1 : s->weights[products->first + i];
            s->u[at] = starts_from_y ? weight * (s->system->y[at] - *product)
                                     : weight * *product - kept * s->u[at];
            squares += s->u[at] * s->u[at];
            *product = weight * s->u[at];
        }
        s->squares[k] += squares / (double)s->system->rows;
    }
}

/* Adds what the ridge's rows, which every rank has, give to Xᵀu and ‖u‖². */
static void advance_ridge_u(const lsqr *s, size_t output) {
    const size_t n = s->system->columns;
    const recurrence *r = &s->outputs[output];
    const double kept = r->beta > 0 ? r->alpha / r->beta : 0;
    const double root = sqrt(s->problem->ridge);
    double squares = 0;
    for (size_t j = output * n; j < (output + 1) * n; j++) {
        s->ridge_u[j] = root * s->scaled[j] - kept * s->ridge_u[j];
        s->images[j] += root * s->ridge_u[j];
        squares += s->ridge_u[j] * s->ridge_u[j];
    }
    s->squares[output] += squares;
}

static void scale(const cb_context *context, const lsqr *s, const double *from, double *to) {
    const size_t n = s->system->columns;
    if (s->problem->sketch != NULL) {
        cb_sketch_apply(context, s->problem->sketch, from, to);
    }
    for (size_t k = 0; s->problem->scales != NULL && k < s->width; k++) {
        for (size_t j = 0; j < n; j++) {
            to[k * n + j] = s->problem->scales[j] * from[k * n + j];
        }
    }
}

/* The products of one step, for all outputs. */
static void multiply(const cb_context *context, const lsqr *s) {
    memset(s->squares, 0, s->width * sizeof *s->squares);
    scale(context, s, s->v, s->scaled);
    cb_pass_run(&s->pass, s->scaled, s->width, advance_u, (void *)s, s->images);
    cb_sum(context, s->images, s->width * (s->system->columns + 1));
    for (size_t k = 0; s->problem->ridge > 0 && k < s->width; k++) {
        advance_ridge_u(s, k);
    }
    scale(context, s, s->images, s->images);
    if (!s->started) { /* v has held the aim, or the solution so far */
        memset(s->v, 0, s->width * s->system->columns * sizeof *s->v);
    }
}

static void advance_v(const lsqr *s, size_t output) {
    const size_t n = s->system->columns;
    recurrence *r = &s->outputs[output];
    double *v = s->v + output * n;
    const double *image = s->images + output * n;
    r->beta = sqrt(s->squares[output]);
    /* A sketch shrinks X but not its rounding, which LSQR must stop short of fitting. */
    const double known_norm = s->problem->sketch != NULL ? s->problem->sketch->norm : 0;
    r->x_norm =
        s->started ? fmax(r->x_norm, sqrt(r->alpha * r->alpha + r->beta * r->beta)) : known_norm;
    const double inverse = r->beta > 0 ? 1 / r->beta : 0;
    const double beta = r->beta;
    double squares = 0;
    for (size_t j = 0; j < n; j++) {
        v[j] = inverse * image[j] - beta * v[j];
        squares += v[j] * v[j];
    }
    r->alpha = sqrt(squares);
}

static void advance_solution(const lsqr *s, size_t output) {
    const size_t n = s->system->columns;
    recurrence *r = &s->outputs[output];
    double move = 0;
    double turn = 0;
    if (s->started) {
        const double rho = sqrt(r->rho_bar * r->rho_bar + r->beta * r->beta);
        const double cosine = r->rho_bar / rho;
        const double sine = r->beta / rho;
        move = cosine * r->phi_bar / rho;
        turn = sine * r->alpha / rho;
        r->rho_bar = -cosine * r->alpha;
        r->phi_bar *= sine;
    } else {
        r->rho_bar = r->alpha;
        r->phi_bar = r->beta;
        r->y_norm = fmax(r->y_norm, r->beta);
    }
    const double inverse = r->alpha > 0 ? 1 / r->alpha : 0;
    for (size_t j = output * n; j < (output + 1) * n; j++) {
        s->v[j] *= inverse;
        s->problem->solution[j] += move * s->search[j];
        s->search[j] = s->v[j] - turn * s->search[j];
    }
    r->in_range = r->alpha > 0 ? fabs(r->rho_bar) / fmax(r->x_norm, r->alpha) : 0;
    r->misfit = r->phi_bar > 0 ? r->phi_bar / r->y_norm : 0;
    r->misfit = s->weights != NULL ? r->misfit : fmin(r->misfit, r->in_range);
}

static void weigh_rows(const cb_context *context, const lsqr *s) {
    const cb_system *system = s->system;
    double mean = 0;
    for (size_t i = 0; i < system->stored.count; i++) {
        mean += system->norms2[i] / (double)system->rows;
    }
    cb_sum(context, &mean, 1);
    for (size_t i = 0; i < system->stored.count; i++) {
        const double share = system->norms2[i] / mean;
        s->weights[i] = 1 / sqrt(share > 0 ? fmax(share, SHORTEST_ROW) : 1);
    }
}

/* Returns the worst misfit. */
static double take_step(const cb_context *context, lsqr *s) {
    multiply(context, s);
    double worst = 0;
    bool is_stuck = false;
    for (size_t k = 0; k < s->width; k++) {
        recurrence *r = &s->outputs[k];
        if (!s->started || r->misfit > CONVERGED) {
            advance_v(s, k);
            advance_solution(s, k);
            worst = fmax(worst, r->misfit);
            is_stuck |= r->misfit > CONVERGED && r->in_range < OUT_OF_RANGE;
        } else {
            r->alpha = 0;
        }
    }
    s->started = true;
    if (s->weights != NULL && cb_any(context, is_stuck)) {
        s->weights = NULL;
        s->started = false;
        memcpy(s->v, s->problem->solution, s->width * s->system->columns * sizeof *s->v);
    }
    return worst;
}

size_t cb_lsqr_step_limit(const cb_context *context, const cb_system *system) {
    return cb_between(LEAST_STEP_LIMIT, cb_passes_within(context, system, MOST_VISITS),
                      MOST_STEP_LIMIT);
}

static cb_status iterate(cb_context *context, lsqr *s) {
    cb_lsqr *problem = s->problem;
    const size_t limit = cb_lsqr_step_limit(context, s->system);
    const double trial = fmax(LEAST_TRIAL, problem->patience / TRIAL_SHARE);
    cb_forecast forecast = {0};
    double worst = 1;
    problem->gave_up = false;
    for (size_t step = 1; step <= limit + 1 && cb_any(context, worst > CONVERGED); step++) {
        cb_progress(context, "solving", forecast.done);
        worst = take_step(context, s);
        CB_TRY(cb_stop_if_signalled(context));
        const double steps =
            cb_forecast_steps(&forecast, (double)step, worst, CONVERGED, (double)limit);
        if (problem->patience > 0 && (double)step >= trial &&
            cb_any(context, worst > CONVERGED && steps > problem->patience)) {
            problem->gave_up = true;
            break;
        }
    }
    problem->misfit = worst;
    problem->loss = 0;
    for (size_t k = 0; k < s->width; k++) {
        problem->loss += s->outputs[k].phi_bar * s->outputs[k].phi_bar / 2;
    }
    cb_broadcast(context, &problem->misfit, sizeof problem->misfit);
    cb_broadcast(context, &problem->loss, sizeof problem->loss);
    return CB_OK;
}

cb_status cb_lsqr_solve(cb_context *context, cb_lsqr *problem) {
    const cb_system *system = problem->system;
    const size_t width = problem->aim != NULL ? 1 : system->outputs;
    const size_t values = width * system->columns;
    cb_pool pool = {0};
    lsqr s = {.system = system, .problem = problem, .width = width, .u = problem->work};
    s.pass = cb_pass_take(&pool, system, width);
    s.outputs = CB_TAKE(&pool, recurrence, width);
    s.v = CB_TAKE(&pool, double, 3 * values + width); /* one block, to earn huge pages sooner */
    s.scaled =
        problem->scales != NULL || problem->sketch != NULL ? CB_TAKE(&pool, double, values) : s.v;
    s.ridge_u = CB_TAKE(&pool, double, problem->ridge > 0 ? values : 0);
    if ((size_t)system->rows < system->columns && problem->ridge == 0 && s.scaled == s.v) {
        s.weights = CB_TAKE(&pool, double, system->stored.count);
    }
    cb_status status = cb_pool_agree(context, &pool, "the solution");
    if (status == CB_OK) {
        s.search = s.v + values;
        s.images = s.search + values;
        s.squares = s.images + values;
        memset(problem->solution, 0, values * sizeof *problem->solution);
        if (problem->aim != NULL) {
            memcpy(s.v, problem->aim, values * sizeof *s.v);
        }
        if (s.weights != NULL) {
            weigh_rows(context, &s);
        }
        status = iterate(context, &s);
        cb_broadcast(context, problem->solution, values * sizeof *problem->solution);
    }
    cb_pool_release(&pool);
    return status;
}

/* Predicts the mean of many runs of a linear method without running any.
 *
 * Every function but cb_predictor_free is collective, takes the same arguments on every rank,
 * shares its list out among the ranks and gives all of them the same bits. A result depends neither
 * on what else is in the list nor on earlier calls. CB_STOPPED is returned after a signal.
 *
 * A method must be linear, and have the predictor's own preconditioner. Its `beta` is not read:
 * each item of a list has its own, which sgd ignores. A `batch` is the first of a run. The first
 * call for a method other than constant-step SGD makes one more pass over the shard.
 *
 * Under `local`, `workers` must be set, and their shards are taken to be alike. Steps are local
 * steps, and a curve is known at the ends of rounds. */
#ifndef CB_THEORY_PREDICTOR_H
#define CB_THEORY_PREDICTOR_H

#include "theory/preconditioner.h"

typedef struct cb_predictor cb_predictor;

/* The stability limit of a constant alpha and batch. */
typedef struct cb_limit {
    int64_t batch;
    double beta;
    double alpha_max; /* out */
} cb_limit;

/* The expected metrics of one run at rising `steps`. */
typedef struct cb_curve {
    int64_t batch;
    double alpha;
    double beta;
    int64_t length; /* T, which only a method with a `schedule` reads; no step lies beyond it */
    const int64_t *steps;
    size_t count;
    /* Out, where not NULL; INFINITY once they overflow. The system must have those metrics. */
    double *values[CB_PREDICTED_METRICS];
} cb_curve;

/* How one run fares against a goal. */
typedef struct cb_prediction {
    int64_t batch;
    double alpha;
    double beta;
    int64_t length; /* T, which only a method with a `schedule` reads */
    cb_goal goal;
    /* Out: where the curve first meets the goal, interpolated between whole steps, or rounds, in
     * the log of the metric; INFINITY if it never does. */
    double steps;
    /* Out: where the metric settles, or where a `schedule` leaves it, in the terms of the target;
     * INFINITY if it diverges. */
    double stall;
    double alpha_max; /* out, from cb_predict_best alone: at the chosen beta */
} cb_prediction;

/* Cheap. Names the limit: CB_ERROR_INPUT if the system is too wide for H and was not solved, and
 * CB_ERROR_MACHINE if the work space does not fit in memory. */
cb_status cb_predictor_check(cb_context *context, const cb_system *system, const cb_stats *stats);

/* Makes the passes over the shard that all methods, batches and alphas share, unless `store` has
 * their outcome from an earlier predictor of this system and sampling. It is put there otherwise.
 * `preconditioner` and `store` may be NULL. They, the context, the system and the stats must
 * outlive the predictor. A system too wide for H gets only estimates, and none of its test loss. */
cb_status cb_predictor_create(cb_context *context, const cb_system *system, const cb_stats *stats,
                              cb_sampling sampling, const cb_preconditioner *preconditioner,
                              cb_node *store, cb_predictor **predictor);

/* Makes the further pass that the method may need, as its first question would. `has_news`, unless
 * NULL, says whether anything was put in the store since it last said so. */
cb_status cb_predictor_prepare(cb_predictor *predictor, const cb_method *method, bool *has_news);

void cb_predictor_free(cb_predictor **predictor);

cb_status cb_predict_alpha_max(cb_predictor *predictor, const cb_method *method, cb_limit *limits,
                               size_t count);

cb_status cb_predict_curves(cb_predictor *predictor, const cb_method *method,
                            const cb_curve *curves, size_t count);

/* Fills `steps` and `stall`. */
cb_status cb_predict_steps(cb_predictor *predictor, const cb_method *method,
                           cb_prediction *predictions, size_t count);

/* Also fills `alpha_max`, and first chooses `alpha`, `beta` or both, where they are NAN, to meet
 * the goal soonest. They are taken from fixed grids, so that rounding, and hence the rank count,
 * does not move them. If nothing meets the goal, alpha is the safe one and beta is 0. */
cb_status cb_predict_best(cb_predictor *predictor, const cb_method *method,
                          cb_prediction *predictions, size_t count);

#endif

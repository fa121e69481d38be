/* A problem: a system and its stats in each group of ranks, and the engine and the predictor once
 * they are asked for. "Collective" in this folder means over all the groups. */
#ifndef CB_EXPERIMENT_PROBLEM_H
#define CB_EXPERIMENT_PROBLEM_H

#include <critbatch/problem.h>

#include "sgd/block.h"
#include "theory/formulas.h"
#include "theory/predictor.h"

/* The rows as one preconditioner, or none, leaves them. All methods that have it share this. */
typedef struct cb_conditioning {
    cb_preconditioner preconditioner; /* all zeros for none, but for the moments */
    cb_predictor *predictor;          /* of group 0 */
    struct cb_conditioning *next;
} cb_conditioning;

struct cb_problem {
    cb_context *context; /* all ranks */
    cb_context group;    /* the ranks that hold one copy of the system */
    int groups;
    int group_index;

    cb_sampling sampling;
    const cb_kernel *kernel;
    cb_system system;
    cb_stats stats;
    cb_moments moments; /* under `sampling` */
    cb_engine *engine;

    cb_conditioning *conditionings;
    struct cb_session *session; /* of the experiment under way, whose state keeps the models */
    struct cb_known_best *known_best;

    cb_pool pool; /* lives as long as the problem */
};

/* Collective. A problem with no system yet. Close it whatever happens next. */
void cb_problem_open(cb_problem *problem, cb_context *context, int groups, cb_sampling sampling);

/* Collective. Chooses the kernel, the best for NULL, and gives each group a copy of the system. */
cb_status cb_problem_load(cb_problem *problem, const cb_data_options *data, const char *kernel);

/* Collective. A wide system is solved only if `needs_solution`. */
cb_status cb_problem_compute_stats(cb_problem *problem, bool needs_solution);

/* Collective. Splits a problem that has its stats, and is in one group so far, into several. That
 * ends its engine and its predictors. */
cb_status cb_problem_regroup(cb_problem *problem, int groups);

/* Collective. Harmless a second time. */
cb_status cb_problem_start_engine(cb_problem *problem);

/* Collective. Finds what the method needs of the system, or refuses it. The three functions after
 * this are local, and are for a method that was prepared. Plain SGD always is. */
cb_status cb_prepare_method(cb_problem *problem, const cb_method *method);

cb_conditioning *cb_conditioning_of(const cb_problem *problem, const cb_method *method);

/* Of the preconditioned rows, under the problem's sampling. */
const cb_moments *cb_moments_of(const cb_problem *problem, const cb_method *method);

/* NAN for a method that is not linear. */
double cb_safe_alpha_of(const cb_problem *problem, const cb_method *method, int64_t batch,
                        double beta);

/* Collective. The excess loss at w = 0 of a system with y; all of the loss where it is unsolved. */
double cb_first_loss(cb_problem *problem);

/* Collective. */
void cb_problem_close(cb_problem *problem);

/* Local. The largest batch that the sampling can draw. */
static inline int64_t cb_most_batch(const cb_problem *problem) {
    return problem->sampling == CB_SAMPLING_SHUFFLE ? problem->system.rows : INT64_MAX;
}

#endif

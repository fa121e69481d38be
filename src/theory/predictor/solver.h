/* One run's predictions, by the quicker of the two routes that can give them: the modes of
 * constant-step SGD, or the integrator. Alphas and metrics are in the system's units. Local. */
#ifndef CB_THEORY_PREDICTOR_SOLVER_H
#define CB_THEORY_PREDICTOR_SOLVER_H

#include "theory/predictor.h"
#include "theory/predictor/evolution.h"
#include "theory/predictor/integrator.h"

/* A route that is not there has no model. */
typedef struct cb_solver {
    cb_context *context;
    cb_moments moments;
    double unit;           /* the eigenbasis's */
    double shuffled_rows;  /* as for cb_noise_batch */
    bool misses_long_rows; /* the model, so that the longest must bound its limit */
    double unmoved;        /* the share of a wide planted error that is outside the row space */
    cb_evolution evolution;
    cb_integrator integrator;
    double *scratch; /* for cb_is_stable */
} cb_solver;

/* Whether the modes give the run, and so a resolution makes no difference. */
bool cb_has_modes(const cb_solver *solver, const cb_run_settings *run);

/* The stability limit of the run's batch and beta. A coarse one may be 0.4% low. */
cb_status cb_solve_limit(cb_solver *solver, const cb_run_settings *run, cb_resolution resolution,
                         double *alpha_max);

cb_status cb_solve_curve(cb_solver *solver, const cb_run_settings *run, const cb_curve *curve);

/* INFINITY if the steps are more than `most` or never end. `stall` may be NULL. */
cb_status cb_solve_steps(cb_solver *solver, const cb_run_settings *run, cb_resolution resolution,
                         cb_goal goal, double most, double *steps, double *stall);

#endif

/* The model of a system that is too wide for H. It knows the spectrum by quadrature, and takes the
 * noise of a row to be κ·(tr(HM) + the mean r²)·H with κ = B/A². That is exact only for rows whose
 * residuals have nothing to do with their directions, so its results are estimates. */
#ifndef CB_THEORY_PREDICTOR_ESTIMATE_H
#define CB_THEORY_PREDICTOR_ESTIMATE_H

#include "theory/predictor/model.h"
#include "theory/predictor/quadrature.h"

enum {
    CB_MOST_ESTIMATED_BINS = 2 * CB_MOST_NODES + 1
};

/* As in cb_bins, but `signal` is of the system's own solution, with its ridge. All are doubles, so
 * that it can be saved as an array. */
typedef struct cb_spectrum {
    double count;
    double eigenvalues[CB_MOST_ESTIMATED_BINS];
    double sizes[CB_MOST_ESTIMATED_BINS];
    double signal[CB_MOST_ESTIMATED_BINS];
} cb_spectrum;

/* Collective. The system must be planted or solved. Every rank gets the same bits. */
cb_status cb_estimate_spectrum(cb_context *context, const cb_system *system, const cb_stats *stats,
                               cb_spectrum *spectrum);

/* What the predictor takes in place of a wide system and its preconditioner: a stream with that
 * spectrum. */
typedef struct cb_stand_in {
    cb_spectrum spectrum;
    cb_system system;
    cb_preconditioner preconditioner;
    double factors[CB_MOST_ESTIMATED_BINS];
} cb_stand_in;

/* Local. Fills in all but the spectrum. `preconditioner` is NULL for none. */
void cb_stand_in_for(const cb_system *system, const cb_stats *stats,
                     const cb_preconditioner *preconditioner, cb_stand_in *stand_in);

/* Collective. For the eigenbasis of a stand-in, and the moments of the preconditioned rows. Also
 * fills in `mean`. Release the model's pool even after a failure. */
cb_status cb_estimated_model(cb_context *context, const cb_eigenbasis *eigenbasis,
                             const cb_moments *moments, cb_mean *mean, cb_model *model);

#endif

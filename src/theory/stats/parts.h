/* The parts of cb_stats_compute. All are collective unless marked. */
#ifndef CB_THEORY_STATS_PARTS_H
#define CB_THEORY_STATS_PARTS_H

#include "theory/stats.h"
#include "theory/stats/factor.h"

/* What b_noise needs besides the mean gradient: the mean of ‖y‖² xᵀHx. */
typedef struct cb_curved_noise {
    double value;
    double stderr_of_value; /* NAN where it is exact */
} cb_curved_noise;

/* Local. All the figures of an endless stream, in closed form. */
cb_stats cb_stats_endless(const cb_system *system);

/* The two routes for rows. Each starts from the norms, and fills in all but the residuals, the
 * optimum loss and the noise scales; the second leaves the solution to cb_solve_wide. */
cb_status cb_stats_exact(cb_context *context, const cb_system *system, cb_stats *stats,
                         cb_curved_noise *noise);
cb_status cb_stats_matrix_free(cb_context *context, const cb_system *system, cb_stats *stats,
                               cb_curved_noise *noise);

/* Estimates tr H², with `known` standing in for the part in `count` orthonormal eigenvectors. */
cb_status cb_trace_beyond(cb_context *context, const cb_system *system, const double *eigenvectors,
                          size_t count, double known, double *trace_h2);

/* Local. Sets the eigenvalues and the basis, for which the stats have room. After a signal they
 * may be wrong, as may the direction of the radius. */
cb_status cb_spectrum(cb_context *context, const double *gram, const cb_factor *factor,
                      cb_stats *stats);

/* The direction of the radius is the v that makes the mean of ‖x‖² (xᵀv)² largest against vᵀHv.
 * This looks for it with products alone, as long as that is cheaper than the next two. */
cb_status cb_radius_search(cb_context *context, const cb_system *system, const cb_factor *factor,
                           double *direction, bool *found);

/* Sets `moment`, zeroed and columns × columns, to the mean of ‖x‖² xxᵀ in the form that
 * cb_radius_direction takes. */
cb_status cb_radius_moment(cb_context *context, const cb_system *system, const cb_factor *factor,
                           double *moment);

/* Local. Overwrites `moment`. */
cb_status cb_radius_direction(cb_context *context, const cb_factor *factor, double *moment,
                              double *direction);

/* The ratio, from the rows themselves. */
cb_status cb_radius_along(cb_context *context, const cb_system *system, const double *direction,
                          double *radius2);

/* The solution, from the factor and the basis, or for a system too wide for those. */
cb_status cb_solve_factored(cb_context *context, const cb_system *system, const cb_factor *factor,
                            cb_stats *stats);
cb_status cb_solve_wide(cb_context *context, const cb_system *system, cb_stats *stats);

/* Fails if not even the least memory of cb_solve_wide is there, which should be known early. */
cb_status cb_check_wide_solution(cb_context *context, const cb_system *system);

/* Those that are stored, on all ranks. */
double cb_count_all_entries(const cb_context *context, const cb_system *system);

/* Local. Random signs, the same on every rank. */
void cb_draw_signs(uint64_t probe, double *vector, size_t count);

/* How many passes over all the shards make about `visits` visits to an entry. */
size_t cb_passes_within(const cb_context *context, const cb_system *system, double visits);

/* Sets the zeroed `squares` to each column's mean square about its centre, or about 0 for NULL.
 * `row` is room for one. Every rank gets the same bits. */
cb_status cb_mean_squares(cb_context *context, const cb_system *system, const double *centres,
                          double *row, double *squares);

/* Warns if one direction holds nearly all of tr H and standardizing would change that. */
cb_status cb_warn_of_units(cb_context *context, const cb_system *system, const cb_stats *stats);

#endif

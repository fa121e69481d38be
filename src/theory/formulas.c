#include "theory/formulas.h"

cb_moments cb_moments_under(const cb_stats *stats, cb_sampling sampling) {
    const double a = stats->mean_norm2;
    const bool one_norm = sampling == CB_SAMPLING_ROW_NORM;
    return (cb_moments){
        .mean_norm2 = a,
        .mean_norm4 = one_norm ? a * a : stats->mean_norm4,
        .trace_h2 = stats->trace_h2,
        .max_norm2 = one_norm ? a : stats->max_norm2,
        .lambda_max = stats->lambda_max,
        .radius2 = one_norm ? a : stats->radius2,
        .ridge = stats->ridge,
        .ridge_trace = stats->ridge * stats->directions,
        .ridge_squares = stats->ridge * (2 * a + stats->ridge * stats->directions),
    };
}

double cb_alpha_article(const cb_moments *moments, double batch) {
    return batch * (moments->mean_norm2 + moments->ridge_trace) /
           (moments->mean_norm4 + (batch - 1) * moments->trace_h2 + batch * moments->ridge_squares);
}

double cb_gain(const cb_moments *moments, double batch) {
    return cb_alpha_article(moments, batch) * (moments->mean_norm2 + moments->ridge_trace);
}

/* The mean of (xxᵀ + L)² is at most (R² + ridge)(H + L), since H is at most R². */
double cb_alpha_safe(const cb_moments *moments, double batch) {
    return batch / (moments->radius2 + (batch - 1) * moments->lambda_max + batch * moments->ridge);
}

/* Holds for any shard, since one has at least 1/(2W − 1) of the rows. Endless rows have no longest,
 * but their shards are alike. */
static double alpha_safe_of_worker(const cb_moments *moments, double workers, double batch) {
    cb_moments of_shard = *moments;
    if (isfinite(moments->max_norm2)) {
        of_shard.radius2 = moments->max_norm2;
        of_shard.lambda_max = fmin((2 * workers - 1) * moments->lambda_max, moments->max_norm2);
    }
    return cb_alpha_safe(&of_shard, batch / workers);
}

double cb_alpha_safe_of_method(const cb_moments *moments, const cb_method *method, double batch,
                               double beta) {
    if (method->local == 0) {
        return (1 - beta) * cb_alpha_safe(moments, batch) / (method->delay ? 2 : 1);
    }
    /* The first term bounds the noise that the update passes on, and the second its overshoot. */
    const double excess =
        method->outer / (1 - beta) + (double)(method->local - 1) * fdim(method->outer, 1);
    return alpha_safe_of_worker(moments, (double)method->workers, batch) / fmax(excess, 1);
}

double cb_effective_dimension(const cb_moments *moments) {
    return moments->mean_norm2 * moments->mean_norm2 / moments->trace_h2;
}

double cb_critical_batch(const cb_moments *moments) {
    return moments->mean_norm4 / moments->trace_h2 + 1;
}

void cb_describe_critical_batches(const cb_moments *moments, cb_node *object) {
    cb_put_real(object, "d_eff", cb_effective_dimension(moments));
    cb_put_real(object, "b_c", cb_critical_batch(moments));
    cb_put_real(object, "b_half", moments->mean_norm4 / moments->trace_h2 - 1);
    cb_put_real(object, "b_jain", 1 + moments->radius2 / moments->lambda_max);
    cb_put_real(object, "b_ma", 1 + moments->max_norm2 / moments->lambda_max);
}

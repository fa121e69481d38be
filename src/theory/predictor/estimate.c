#include "theory/predictor/estimate.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"

/* A random probe's weight on one eigenvector passes this many times its mean once in 600. */
static const double SURELY_REPEATED = 10;

/* The size of a bin that only carries the solution, and the eigenvalue of the null space. */
static const double NO_SIZE = 1e-6;
static const double NO_EIGENVALUE = 1e-16;

static void draw_signs(void *user, const cb_products *products) {
    const cb_system *system = user;
    const uint64_t key = cb_random_key(0, CB_RANDOM_PROBES, 16);
    for (size_t i = 0; i < products->rows; i++) {
        const uint64_t row = (uint64_t)system->first_row + products->first + i;
        products->values[i] = 1 - 2 * (double)(cb_philox(key, row, 0).low & 1);
    }
}

/* Xᵀ times random signs has H/m as its second moment, so the rule's weights are λ/m for each
 * eigenvector, on average. Unlike a probe of the columns, it spends no node on the null space. */
static cb_status probe_rows(cb_context *context, const cb_system *system, double share,
                            cb_quadrature *rule) {
    cb_pool pool = {0};
    const cb_pass pass = cb_pass_take(&pool, system, 1);
    const double *zeros = CB_TAKE(&pool, double, system->columns);
    double *probe = CB_TAKE(&pool, double, system->columns);
    cb_status status = cb_pool_agree(context, &pool, "the Lanczos vectors");
    if (status == CB_OK) {
        cb_pass_run(&pass, zeros, 1, draw_signs, (void *)system, probe);
        cb_sum(context, probe, system->columns);
        status = cb_find_quadrature(context, system, &(cb_spread){probe, 1, 0, 0, share}, rule);
    }
    cb_pool_release(&pool);
    return status;
}

/* Turns the weights into counts of eigenvalues. A probe weighs a few leading ones very unevenly, so
 * each that it has found counts once, and the other nodes share the rest of the trace. */
static void count_eigenvalues(double rows, double trace, cb_quadrature *rule) {
    bool is_single[CB_MOST_NODES];
    double others = 0;
    for (size_t i = 0; i < rule->count; i++) {
        rule->weights[i] *= rows / rule->nodes[i];
        is_single[i] = rule->is_eigenvalue[i] && rule->weights[i] < SURELY_REPEATED;
        trace -= is_single[i] ? rule->nodes[i] : 0;
        others += is_single[i] ? 0 : rule->weights[i] * rule->nodes[i];
    }
    for (size_t i = 0; i < rule->count; i++) {
        rule->weights[i] = is_single[i] ? 1 : fmax(rule->weights[i] * trace / others, NO_SIZE);
    }
}

/* Keeps the eigenvalues falling. */
static void add_bin(cb_spectrum *spectrum, double eigenvalue, double size, double signal) {
    size_t at = (size_t)spectrum->count++;
    for (; at > 0 && spectrum->eigenvalues[at - 1] < eigenvalue; at--) {
        spectrum->eigenvalues[at] = spectrum->eigenvalues[at - 1];
        spectrum->sizes[at] = spectrum->sizes[at - 1];
        spectrum->signal[at] = spectrum->signal[at - 1];
    }
    spectrum->eigenvalues[at] = eigenvalue;
    spectrum->sizes[at] = size;
    spectrum->signal[at] = signal;
}

cb_status cb_estimate_spectrum(cb_context *context, const cb_system *system, const cb_stats *stats,
                               cb_spectrum *spectrum) {
    *spectrum = (cb_spectrum){0};
    const bool is_planted = system->outputs == 0;
    const double columns = (double)system->columns;
    const double share = 1 / (1 + sqrt((double)system->outputs)); /* outputs share each row */
    cb_quadrature rule;
    CB_TRY(probe_rows(context, system, share, &rule));
    count_eigenvalues((double)system->rows, stats->mean_norm2, &rule);
    for (size_t i = 0; i < rule.count; i++) {
        add_bin(spectrum, rule.nodes[i], rule.weights[i],
                is_planted ? rule.weights[i] / columns : 0);
    }
    const double null_space = columns - (double)system->rows;
    if (is_planted && null_space > 0) {
        add_bin(spectrum, NO_EIGENVALUE * stats->lambda_max, null_space, null_space / columns);
    }
    if (!is_planted) {
        const cb_spread solution = {stats->solution, system->outputs, 1, share, 1 - share};
        CB_TRY(cb_find_quadrature(context, system, &solution, &rule));
        for (size_t i = 0; i < rule.count; i++) {
            add_bin(spectrum, rule.nodes[i], NO_SIZE, rule.weights[i]);
        }
    }
    return CB_OK;
}

void cb_stand_in_for(const cb_system *system, const cb_stats *stats,
                     const cb_preconditioner *preconditioner, cb_stand_in *stand_in) {
    cb_spectrum *spectrum = &stand_in->spectrum;
    const double ridge = system->ridge;
    const size_t weights = stats->solution != NULL ? system->outputs * system->columns : 0;
    const double penalty = ridge * cb_dot(stats->solution, stats->solution, weights);
    stand_in->system = (cb_system){.rows = system->rows,
                                   .columns = system->columns,
                                   .outputs = system->outputs,
                                   .ridge = ridge,
                                   .bins = {.count = (size_t)spectrum->count,
                                            .eigenvalues = spectrum->eigenvalues,
                                            .sizes = spectrum->sizes,
                                            .signal = spectrum->signal,
                                            .noise2 = fdim(2 * stats->optimum_loss, penalty)}};
    if (preconditioner != NULL) {
        /* On a wide system it only cuts the leading eigenvalues down to one level. */
        const double level = preconditioner->factors[0] * (stats->lambda_max + ridge);
        for (size_t j = 0; j < stand_in->system.bins.count; j++) {
            stand_in->factors[j] = fmin(1, level / (spectrum->eigenvalues[j] + ridge));
        }
        stand_in->preconditioner = (cb_preconditioner){.top = preconditioner->top,
                                                       .factors = stand_in->factors,
                                                       .moments = preconditioner->moments};
    }
}

cb_status cb_estimated_model(cb_context *context, const cb_eigenbasis *eigenbasis,
                             const cb_moments *moments, cb_mean *mean, cb_model *model) {
    const cb_bins *bins = &eigenbasis->system->bins;
    const size_t order = bins->count;
    cb_model_take(model, order, cb_mean_pairs(mean), 0);
    CB_TRY(cb_pool_agree(context, &model->pool, "the predictor's model"));
    for (size_t j = 0; j < order; j++) {
        mean->amplitudes[j] = sqrt(mean->lambda[j] * bins->signal[j] / mean->factors[j]);
        cb_model_set_axis(model, mean, j, bins->sizes[j]);
    }
    const double kappa = moments->mean_norm4 / moments->mean_norm2 / moments->mean_norm2;
    for (size_t j = 0; j < order; j++) {
        const double part = kappa * eigenbasis->row_lambda[j] * model->identity[j];
        double *noise = model->noise + j * order;
        for (size_t k = 0; k < order; k++) {
            noise[k] = part * eigenbasis->row_lambda[k] * model->identity[k];
        }
        noise[j] += model->curvature[j * order + j];
        if (mean->has_y) {
            model->source[j] = part * bins->noise2 / eigenbasis->unit;
        }
    }
    return CB_OK;
}

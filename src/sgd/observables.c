#include "sgd/observables.h"

#include "base/collective.h"
#include "kernels/subnormals.h"
#include "sgd/layout.h"

#include <cblas.h>
#include <string.h>

typedef struct span {
    size_t first;
    size_t count;
} span;

static span own_share(const cb_context *context, size_t total) {
    const int64_t first = cb_share_start((int64_t)total, context->rank, context->ranks);
    const int64_t end = cb_share_start((int64_t)total, context->rank + 1, context->ranks);
    return (span){(size_t)first, (size_t)(end - first)};
}

void cb_take_coordinates(cb_block *block, const double *vectors, size_t count, size_t spacing,
                         size_t first_direction, size_t directions) {
    const int columns = (int)block->engine->system->columns;
    const double *basis = block->engine->stats->basis + first_direction * (size_t)columns;
    if (count == 1) { /* GEMM would copy the whole basis first */
        memset(block->coordinates, 0, directions * sizeof *block->coordinates);
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)directions, columns, 1, basis, columns,
                    vectors, 1, 1, block->coordinates, 1);
        return;
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)directions, columns, 1,
                vectors, (int)spacing, basis, columns, 0, block->coordinates, (int)directions);
}

/* Some trajectories that are measured together, each with a vector for every output. Where H has an
 * eigenbasis, each rank takes some of its directions, and what rounding has left outside the row
 * space is not seen. */
typedef struct panel {
    const cb_block *block;
    const cb_engine *engine;
    const double *vectors;
    size_t count; /* of the vectors */
    span columns;
    span directions;
    const double *coordinates; /* count × directions, or NULL where there is no eigenbasis */
    double parts[CB_METRICS][CB_PANEL]; /* this rank's, of each trajectory; zero at first */
} panel;

/* This rank's part of ‖e‖² of one vector. Only a linear method stays in the row space. */
static double squared_error(const panel *in, size_t v) {
    const bool in_basis = in->coordinates != NULL && cb_is_linear(in->block->method);
    const double *values = in_basis ? in->coordinates + v * in->directions.count
                                    : in->vectors + v * in->engine->stride + in->columns.first;
    const size_t count = in_basis ? in->directions.count : in->columns.count;
    return cblas_ddot((int)count, values, 1, values, 1);
}

static void measure_error(panel *in) {
    for (size_t v = 0; v < in->count; v++) {
        in->parts[CB_METRIC_ERROR][v / in->engine->outputs] += squared_error(in, v);
    }
}

static void measure_losses_in_basis(panel *in) {
    const cb_engine *engine = in->engine;
    const double *eigenvalues = engine->stats->eigenvalues + in->directions.first;
    for (size_t v = 0; v < in->count; v++) {
        const double *coordinates = in->coordinates + v * in->directions.count;
        double energy =
            engine->system->ridge > 0 ? engine->system->ridge * squared_error(in, v) : 0;
        for (size_t k = 0; k < in->directions.count; k++) {
            energy += eigenvalues[k] * coordinates[k] * coordinates[k];
        }
        in->parts[CB_METRIC_LOSS][v / engine->outputs] += energy / 2;
    }
    const double optimum = engine->context->rank == 0 ? engine->stats->optimum_loss : 0;
    for (size_t t = 0; t < in->count / engine->outputs; t++) {
        in->parts[CB_METRIC_TRAIN_LOSS][t] = optimum + in->parts[CB_METRIC_LOSS][t];
    }
}

static void add_squared_residuals(void *user, const cb_products *products) {
    panel *in = user;
    const cb_engine *engine = in->engine;
    const double weight = 0.5 / (double)engine->system->rows;
    for (size_t v = 0; v < products->width; v++) {
        double excess = 0;
        double whole = 0;
        for (size_t i = 0; i < products->rows; i++) {
            const double product = products->values[i * products->width + v];
            const double residual =
                product + cb_residual_at(engine, products->first + i, v % engine->outputs);
            excess += product * product;
            whole += residual * residual;
        }
        in->parts[CB_METRIC_LOSS][v / engine->outputs] += weight * excess;
        in->parts[CB_METRIC_TRAIN_LOSS][v / engine->outputs] += weight * whole;
    }
}

static void measure_losses_over_shard(panel *in) {
    const cb_engine *engine = in->engine;
    const double ridge = engine->system->ridge;
    cb_pass_run(&in->block->pass, in->vectors, in->count, add_squared_residuals, in, NULL);
    for (size_t v = 0; ridge > 0 && v < in->count; v++) {
        double norm2 = 0;
        for (size_t j = in->columns.first; j < in->columns.first + in->columns.count; j++) {
            const double w = in->vectors[v * engine->stride + j] +
                             cb_solution_at(engine, v % engine->outputs, j);
            norm2 += w * w;
        }
        in->parts[CB_METRIC_LOSS][v / engine->outputs] += ridge * squared_error(in, v) / 2;
        in->parts[CB_METRIC_TRAIN_LOSS][v / engine->outputs] += ridge * norm2 / 2;
    }
}

static void measure_losses(panel *in) {
    (in->coordinates != NULL ? measure_losses_in_basis : measure_losses_over_shard)(in);
}

static void write_weights(const cb_engine *engine, const double *errors, size_t count,
                          size_t spacing, double *weights) {
    for (size_t v = 0; v < count; v++) {
        for (size_t j = 0; j < engine->system->columns; j++) {
            weights[v * spacing + j] =
                errors[v * engine->stride + j] + cb_solution_at(engine, v % engine->outputs, j);
        }
    }
}

static void measure_held_out(panel *in) {
    const cb_engine *engine = in->engine;
    write_weights(engine, in->vectors, in->count, engine->stride, in->block->gathered);
    cb_add_scores(&in->block->scorer, in->block->gathered, in->count / engine->outputs,
                  engine->stride, in->parts[CB_METRIC_TEST_LOSS],
                  in->parts[CB_METRIC_TEST_ACCURACY]);
}

/* Metrics that share their work have one observable. */
static const struct {
    cb_metric_set metrics;
    void (*measure)(panel *in);
} OBSERVABLES[] = {{1U << CB_METRIC_ERROR, measure_error},
                   {1U << CB_METRIC_LOSS | 1U << CB_METRIC_TRAIN_LOSS, measure_losses},
                   {1U << CB_METRIC_TEST_LOSS | 1U << CB_METRIC_TEST_ACCURACY, measure_held_out}};

cb_metric_set cb_metrics_of(const cb_system *system, const cb_stats *stats) {
    const bool has_y = system->outputs > 0;
    const bool has_test = system->test != NULL;
    return (!has_y || stats->solved ? 1U << CB_METRIC_LOSS | 1U << CB_METRIC_ERROR : 0) |
           (has_y ? 1U << CB_METRIC_TRAIN_LOSS : 0) | (has_test ? 1U << CB_METRIC_TEST_LOSS : 0) |
           (has_test && system->is_one_hot ? 1U << CB_METRIC_TEST_ACCURACY : 0);
}

static void open_panel(cb_block *block, span trajectories, panel *in) {
    const cb_engine *engine = block->engine;
    *in = (panel){.block = block,
                  .engine = engine,
                  .vectors = block->judged + trajectories.first * engine->outputs * engine->stride,
                  .count = trajectories.count * engine->outputs,
                  .columns = own_share(engine->context, engine->system->columns)};
    if (engine->stats->exact) {
        in->directions = own_share(engine->context, engine->stats->dimension);
        in->coordinates = block->coordinates;
    }
    if (in->directions.count > 0) {
        cb_take_coordinates(block, in->vectors, in->count, engine->stride, in->directions.first,
                            in->directions.count);
    }
}

bool cb_block_measure(cb_block *block, cb_metric_set wanted, double *parts) {
    const unsigned mode = cb_flush_subnormals();
    const size_t total = block->repeats * block->alpha_count;
    /* With y, all start from w = 0. */
    const bool are_alike = block->step == 0 && block->engine->system->outputs > 0;
    size_t first = 0;
    while (first < total && (first == 0 || !cb_is_signalled(block->engine->context))) {
        const span trajectories = {first, are_alike ? 1 : cb_smaller(block->panel, total - first)};
        const size_t end = are_alike ? total : first + trajectories.count;
        panel in;
        open_panel(block, trajectories, &in);
        for (size_t i = 0; i < CB_LENGTH(OBSERVABLES); i++) {
            if ((OBSERVABLES[i].metrics & wanted) != 0) {
                OBSERVABLES[i].measure(&in);
            }
        }
        for (size_t t = first; t < end; t++) {
            for (cb_metric metric = 0; metric < CB_METRICS; metric++) {
                const size_t series = t % block->alpha_count * CB_METRICS + metric;
                parts[series * block->repeats + t / block->alpha_count] =
                    in.parts[metric][are_alike ? 0 : t - first];
            }
        }
        first = end;
    }
    cb_restore_subnormals(mode);
    return first >= total;
}

void cb_block_get_weights(const cb_block *block, size_t alpha, double *weights) {
    const cb_engine *engine = block->engine;
    write_weights(engine, block->judged + alpha * engine->outputs * engine->stride, engine->outputs,
                  engine->system->columns, weights);
}

#include "sgd/update.h"

#include <string.h>

/* Takes one sum of stored rows through the view, adds it to `vector` and clears it. Returns the
 * vector's shift. */
static inline double add_through_view(const cb_engine *engine, double *sum, double *vector,
                                      double *scaled) {
    const size_t columns = engine->view.columns;
    double total = 0;
    if (engine->stride > columns) {
        total = sum[columns];
        sum[columns] = 0;
    }
    if (engine->system->intercept) {
        vector[columns] += total;
    }
    return engine->kernel->apply(&engine->view, total * engine->scale, sum, vector, scaled);
}

static inline void add_to_error(cb_block *block, size_t vector, double *sum) {
    const cb_engine *engine = block->engine;
    block->shifts[vector] = add_through_view(engine, sum, cb_error_at(block, vector),
                                             block->scaled + vector * engine->stride);
}

static void add_ridge(const cb_engine *engine, size_t output, const double *restrict e,
                      double *restrict gradient) {
    const cb_system *system = engine->system;
    const double ridge = system->ridge;
    for (size_t j = 0; j < system->columns; j++) {
        gradient[j] += ridge * (e[j] + cb_solution_at(engine, output, j));
    }
}

static void apply_rule(cb_block *block, size_t repeat, int64_t step, double *sums) {
    const cb_engine *engine = block->engine;
    const size_t stride = engine->stride;
    const size_t width = cb_block_width(block);
    const size_t first = repeat * width;
    for (size_t v = 0; v < width; v++) {
        /* `scaled` serves as scratch, and is derived anew below. */
        add_through_view(engine, sums + v * stride, block->gradients + v * stride,
                         block->scaled + (first + v) * stride);
        if (engine->system->ridge > 0) {
            add_ridge(engine, v % engine->outputs, cb_error_at(block, first + v),
                      block->gradients + v * stride);
        }
    }
    if (block->preconditioner != NULL) {
        cb_precondition(block->preconditioner, engine->system->columns, block->gradients, width,
                        stride, block->projections);
    }
    const cb_method *method = block->method;
    for (size_t v = 0; v < width; v++) {
        const size_t alpha = v / engine->outputs;
        const cb_update update = {step, block->alpha_factor * block->alphas[alpha],
                                  block->betas[alpha], method->beta2, method->epsilon};
        double *state[CB_MOST_RULE_VECTORS] = {0};
        for (size_t k = 0; k < method->rule->vectors; k++) {
            state[k] = block->slots[1 + k] + (first + v) * stride;
        }
        method->rule->apply(&update, engine->system->columns, block->gradients + v * stride,
                            cb_error_at(block, first + v), state);
        add_to_error(block, first + v, sums + v * stride);
    }
    memset(block->gradients, 0, width * stride * sizeof *block->gradients);
}

static void move_average(cb_block *block, size_t repeat, int64_t step) {
    const size_t count = cb_block_width(block) * block->engine->stride;
    const double weight = cb_average_weight(block->method, (double)step);
    const double *restrict e = block->slots[0] + repeat * count;
    double *restrict average = block->judged + repeat * count;
    for (size_t j = 0; j < count; j++) {
        average[j] += weight * (e[j] - average[j]);
    }
}

void cb_update_repeat(cb_block *block, size_t repeat, int64_t step, double *sums) {
    const size_t width = cb_block_width(block);
    if (block->gradients != NULL) {
        apply_rule(block, repeat, step, sums);
    } else {
        for (size_t v = 0; !block->in_place && v < width; v++) {
            add_to_error(block, repeat * width + v, sums + v * block->engine->stride);
        }
    }
    if (block->judged != block->slots[0]) {
        move_average(block, repeat, step);
    }
}

void cb_set_rates(cb_block *block) {
    block->batch = cb_phase_at(&block->schedule, block->step)->batch;
    block->alpha_factor = cb_alpha_factor(&block->schedule, block->step);
    for (size_t i = 0; i < block->alpha_count; i++) {
        const double weight =
            block->gradients != NULL ? 1 : -block->alpha_factor * block->alphas[i];
        block->rates[i] = weight / (double)block->batch;
    }
}

void cb_refresh_view(cb_block *block) {
    for (size_t v = 0; !block->in_place && v < block->repeats * cb_block_width(block); v++) {
        add_to_error(block, v, block->sums);
    }
}

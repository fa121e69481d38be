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

static inline void add_gradients(cb_block *block, double *sums, double *gradients) {
    const size_t stride = block->engine->stride;
    for (size_t v = 0; v < cb_block_width(block); v++) {
        add_through_view(block->engine, sums + v * stride, gradients + v * stride, block->scratch);
    }
}

static inline void add_ridges(const cb_block *block, size_t repeat, double *gradients) {
    const cb_engine *engine = block->engine;
    const size_t width = cb_block_width(block);
    for (size_t v = 0; engine->system->ridge > 0 && v < width; v++) {
        add_ridge(engine, v % engine->outputs, cb_error_at(block, repeat * width + v),
                  gradients + v * engine->stride);
    }
}

static inline void apply_rule(cb_block *block, const cb_update_rule *rule, size_t vector,
                              const cb_update *update, const double *gradient) {
    const cb_engine *engine = block->engine;
    double *state[CB_MOST_RULE_VECTORS] = {0};
    for (size_t k = 0; k < rule->vectors; k++) {
        state[k] = block->slots[1 + k] + vector * engine->stride;
    }
    rule->apply(update, engine->system->columns, gradient, cb_error_at(block, vector), state);
}

/* Moves a repeat by the block's gradients, and clears them. `zeros` are a repeat's cleared sums. */
static void descend(cb_block *block, const cb_update_rule *rule, size_t repeat, int64_t step,
                    double *zeros) {
    const cb_engine *engine = block->engine;
    const size_t width = cb_block_width(block);
    if (block->preconditioner != NULL) {
        cb_precondition(block->preconditioner, engine->system->columns, block->gradients, width,
                        engine->stride, block->projections);
    }
    for (size_t v = 0; v < width; v++) {
        const size_t alpha = v / engine->outputs;
        const cb_update update = {step, block->alpha_factor * block->alphas[alpha],
                                  block->betas[alpha], block->method->beta2,
                                  block->method->epsilon};
        apply_rule(block, rule, repeat * width + v, &update, block->gradients + v * engine->stride);
        add_to_error(block, repeat * width + v, zeros + v * engine->stride);
    }
    memset(block->gradients, 0, cb_repeat_size(block) * sizeof *block->gradients);
}

static inline void move_by_sums(cb_block *block, const cb_update_rule *rule, size_t repeat,
                                int64_t step, double *sums) {
    const size_t width = cb_block_width(block);
    if (block->gradients != NULL) {
        add_gradients(block, sums, block->gradients);
        add_ridges(block, repeat, block->gradients);
        descend(block, rule, repeat, step, sums);
        return;
    }
    for (size_t v = 0; !block->in_place && v < width; v++) {
        add_to_error(block, repeat * width + v, sums + v * block->engine->stride);
    }
}

static void move_average(cb_block *block, size_t repeat, int64_t step) {
    const size_t count = cb_repeat_size(block);
    const double weight = cb_average_weight(block->method, (double)step);
    const double *restrict e = block->slots[0] + repeat * count;
    double *restrict average = block->judged + repeat * count;
    for (size_t j = 0; j < count; j++) {
        average[j] += weight * (e[j] - average[j]);
    }
}

void cb_update_repeat(cb_block *block, size_t repeat, int64_t step, double *sums) {
    move_by_sums(block, block->method->rule, repeat, step, sums);
    if (block->judged != block->slots[0]) {
        move_average(block, repeat, step);
    }
}

static double *delayed_gradients(const cb_block *block, size_t repeat) {
    return block->slots[1 + block->method->rule->vectors] + repeat * cb_repeat_size(block);
}

void cb_add_to_delayed(cb_block *block, size_t repeat, double *sums) {
    add_gradients(block, sums, delayed_gradients(block, repeat));
}

void cb_update_by_delayed(cb_block *block, size_t repeat, double *zeros) {
    double *delayed = delayed_gradients(block, repeat);
    memcpy(block->gradients, delayed, cb_repeat_size(block) * sizeof *delayed);
    memset(delayed, 0, cb_repeat_size(block) * sizeof *delayed);
    add_ridges(block, repeat, delayed);
    descend(block, block->method->rule, repeat, block->step, zeros);
    if (block->judged != block->slots[0]) {
        move_average(block, repeat, block->step);
    }
}

void cb_start_worker(cb_block *block, size_t repeat) {
    const size_t width = cb_block_width(block);
    memcpy(cb_error_at(block, block->repeats * width), cb_error_at(block, repeat * width),
           cb_repeat_size(block) * sizeof(double));
    for (size_t v = 0; !block->in_place && v < width; v++) {
        add_to_error(block, block->repeats * width + v, block->other_sums);
    }
}

void cb_update_worker(cb_block *block, int64_t step, double *sums) {
    move_by_sums(block, &cb_sgd_rule, block->repeats, step, sums);
}

void cb_end_round(cb_block *block, size_t repeat, double *gradients) {
    const cb_method *method = block->method;
    const int64_t round = block->step / method->local;
    for (size_t v = 0; v < cb_block_width(block); v++) {
        const cb_update update = {round, method->outer, block->betas[v / block->engine->outputs],
                                  method->beta2, method->epsilon};
        apply_rule(block, method->rule, repeat * cb_block_width(block) + v, &update,
                   gradients + v * block->engine->stride);
    }
    memset(gradients, 0, cb_repeat_size(block) * sizeof *gradients);
    if (block->judged != block->slots[0]) {
        move_average(block, repeat, round);
    }
}

void cb_set_rates(cb_block *block, int64_t step) {
    block->batch = block->method->local > 0 ? cb_largest_batch(block)
                                            : cb_phase_at(&block->schedule, step)->batch;
    block->alpha_factor = cb_alpha_factor(&block->schedule, step);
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

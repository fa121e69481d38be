#include "sgd/block.h"

#include "base/collective.h"
#include "kernels/subnormals.h"
#include "sgd/exchange.h"
#include "sgd/start.h"
#include "sgd/update.h"

#include <string.h>

enum {
    PIECE_ROWS = 1024, /* of a batch, held at a time */
    TURN_DOUBLES = 512 /* in a repeat's errors, from which on repeats take turns */
};

/* Local steps are plain whatever the rule. */
static bool is_fused(const cb_block *block) {
    const cb_method *method = block->method;
    return (method->rule->can_fuse || method->local > 0) && !method->delay &&
           block->preconditioner == NULL && block->engine->system->ridge == 0;
}

/* A lone rank or a worker can skip the pass over the columns that ends a step, if the whole batch
 * stays in cache. A view of the columns must then be applied to each row, which pays up to a row
 * for each output. A sparse batch with more rows than columns outweighs that pass. The alphas have
 * no say, so a block that has dropped some rounds like one made without them. */
static size_t most_rows_in_place(const cb_engine *engine) {
    const bool has_view = cb_has_column_view(engine);
    if (engine->system->stored.type == CB_ROWS_SPARSE) {
        return has_view ? 0 : engine->view.columns;
    }
    return has_view ? cb_smaller(engine->outputs, engine->tile_rows) : engine->cache_rows;
}

/* Turns change no bit. Short vectors do without them: all fit in the cache, and the processor
 * overlaps the steps of different repeats. */
static void choose_way_of_stepping(cb_block *block) {
    const cb_engine *engine = block->engine;
    block->in_place = is_fused(block) &&
                      (engine->context->ranks == 1 || block->method->local > 0) &&
                      (size_t)cb_largest_batch(block) <= most_rows_in_place(engine);
    block->views_rows = block->in_place && cb_has_column_view(engine);
    block->exchange = cb_choose_exchange(block);
    block->takes_turns = !block->exchange->sums_all_repeats && !cb_is_scheduled(block->method) &&
                         block->repeats > 1 &&
                         cb_block_width(block) * engine->stride >= TURN_DOUBLES;
}

/* `count` × `each` doubles, where the product may overflow. */
static double *take_doubles(cb_block *block, size_t count, size_t each) {
    return cb_pool_take(&block->pool, count, each * sizeof(double));
}

static void take_vectors(cb_block *block) {
    const cb_engine *engine = block->engine;
    const size_t width = cb_block_width(block);
    const size_t repeat_size = cb_repeat_size(block);
    const size_t stepping = block->repeats + (block->method->local > 0);
    block->alphas = take_doubles(block, block->alpha_count, 1);
    block->betas = take_doubles(block, block->alpha_count, 1);
    block->rates = take_doubles(block, block->alpha_count, 1);
    block->slot_count =
        1 + block->method->rule->vectors + block->exchange->vectors + cb_is_averaged(block->method);
    for (size_t slot = 0; slot < block->slot_count; slot++) {
        block->slots[slot] =
            take_doubles(block, slot == 0 ? stepping : block->repeats, repeat_size);
    }
    block->judged = block->slots[cb_is_averaged(block->method) ? block->slot_count - 1 : 0];
    block->scaled = engine->view.scales == NULL || block->in_place
                        ? block->slots[0]
                        : take_doubles(block, stepping, repeat_size);
    block->shifts = take_doubles(block, stepping, width);
    const size_t summed = block->exchange->sums_all_repeats ? cb_larger(block->repeats, 1) : 1;
    if (!block->in_place || block->exchange->sums_all_repeats) {
        block->sums = take_doubles(block, summed, repeat_size + 1);
    }
    if (block->method->delay || (block->method->local > 0 && !block->in_place)) {
        block->other_sums = take_doubles(block, block->method->delay ? summed : 1, repeat_size + 1);
    }
    if (!is_fused(block)) {
        block->gradients = take_doubles(block, 1, repeat_size);
        block->scratch = take_doubles(block, 1, engine->stride);
    }
    if (block->preconditioner != NULL) {
        block->projections = take_doubles(block, width, block->preconditioner->count);
    }
}

static void take_workspace(cb_block *block, const cb_block_shape *shape) {
    const cb_engine *engine = block->engine;
    const size_t batch = (size_t)cb_largest_batch(block);
    const size_t width = cb_block_width(block);
    const int64_t workers = block->method->workers;
    const cb_feed_shape feed = {
        .schedule = workers > 0 ? cb_schedule_of(&cb_plain_sgd, (int64_t)batch, 0, INFINITY)
                                : block->schedule,
        .workers = workers,
        .first_worker = (int64_t)cb_own_workers(block) * engine->context->rank,
        .own_workers = cb_own_workers(block),
        .seed = shape->seed,
        .first_repeat = shape->first_repeat,
        .repeats = block->pool.failed && !block->pool.only_counts ? 0 : shape->repeats,
        .piece_rows = block->in_place ? batch : cb_smaller(batch, PIECE_ROWS),
        .lookahead = 2 * engine->ahead,
    };
    cb_feed_open(&block->feed, &engine->sampler, &feed, &block->pool);

    const size_t rows_at_once =
        cb_larger(cb_larger(engine->cache_rows, engine->tile_rows), block->in_place ? batch : 0);
    block->products = take_doubles(block, rows_at_once, width);
    block->tile = take_doubles(block, engine->tile_rows, engine->view.columns);
    block->tile_numbers = CB_TAKE(&block->pool, size_t, block->views_rows ? batch : 0);
    for (size_t i = 0; block->tile_numbers != NULL && block->views_rows && i < batch; i++) {
        block->tile_numbers[i] = i;
    }
}

static void take_measuring_space(cb_block *block, bool with_noise_scale) {
    const cb_engine *engine = block->engine;
    const cb_system *system = engine->system;
    /* Sparse rows are cheaper to read again than many wide vectors are to keep in cache. */
    const bool takes_many = engine->stats->exact || engine->tile_rows > 0;
    block->panel = takes_many ? cb_larger(CB_PANEL / engine->outputs, 1) : 1;
    const size_t vectors = block->panel * engine->outputs;
    block->coordinates = take_doubles(block, vectors, engine->stats->dimension);
    if (!engine->stats->exact || with_noise_scale) {
        block->pass = cb_pass_take(&block->pool, system, vectors);
        block->pass.spacing = engine->stride;
    }
    if (system->test != NULL) {
        block->scorer = cb_scorer_take(&block->pool, system->test, block->panel);
    }
    if (system->test != NULL || with_noise_scale) {
        block->gathered = take_doubles(block, vectors, engine->stride);
    }
    block->images = take_doubles(block, with_noise_scale ? vectors : 0, system->columns);
}

static cb_block take_block(const cb_engine *engine, const cb_block_shape *shape, cb_pool pool) {
    cb_block block = {.engine = engine,
                      .method = shape->method,
                      .preconditioner = shape->preconditioner,
                      .schedule = cb_schedule_of(shape->method, shape->batch, shape->length,
                                                 (double)engine->system->rows),
                      .repeats = shape->repeats,
                      .alpha_count = shape->alpha_count,
                      .pause_timer = {.interval = 1, .steps_left = 1},
                      .pool = pool};
    choose_way_of_stepping(&block);
    take_vectors(&block);
    take_workspace(&block, shape);
    take_measuring_space(&block, shape->with_noise_scale);
    return block;
}

cb_block_needs cb_block_needs_of(const cb_engine *engine, const cb_block_shape *shape) {
    const cb_block block = take_block(engine, shape, (cb_pool){.only_counts = true});
    return (cb_block_needs){block.pool.wanted_bytes,
                            (double)cb_block_state_size(&block) * sizeof(double)};
}

static void settle(cb_block *block, int64_t step) {
    const unsigned mode = cb_flush_subnormals();
    cb_refresh_view(block);
    cb_restore_subnormals(mode);
    block->step = step;
    cb_set_rates(block, step);
    cb_feed_seek(&block->feed, step, 1);
}

static void start(cb_block *block, const cb_block_shape *shape) {
    const size_t alpha_size = block->engine->outputs * block->engine->stride;
    for (size_t alpha = 0; alpha < block->alpha_count; alpha++) {
        block->alphas[alpha] = shape->alphas[alpha];
        block->betas[alpha] = shape->betas != NULL ? shape->betas[alpha] : 0;
    }
    if (block->alpha_count > 0) {
        cb_write_starts(block, shape);
    }
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        double *first = cb_error_at(block, repeat * cb_block_width(block));
        for (size_t alpha = 1; alpha < block->alpha_count; alpha++) {
            memcpy(first + alpha * alpha_size, first, alpha_size * sizeof *first);
        }
    }
    if (block->judged != block->slots[0]) {
        memcpy(block->judged, block->slots[0],
               block->repeats * block->alpha_count * alpha_size * sizeof *block->judged);
    }
    settle(block, 0);
}

cb_status cb_block_create(const cb_engine *engine, const cb_block_shape *shape, cb_block **block) {
    cb_block made = take_block(engine, shape, (cb_pool){0});
    cb_block *home = CB_TAKE(&made.pool, cb_block, 1);
    const cb_status status =
        cb_pool_agree(engine->context, &made.pool, "the trajectories; try fewer repeats or alphas");
    if (status != CB_OK) {
        cb_pool_release(&made.pool);
        *block = NULL;
        return status;
    }
    *home = made;
    start(home, shape);
    *block = home;
    return CB_OK;
}

void cb_block_free(cb_block **block) {
    if (*block != NULL) {
        cb_pool pool = (*block)->pool; /* holds the block itself */
        cb_pool_release(&pool);
        *block = NULL;
    }
}

int64_t cb_block_step(const cb_block *block) {
    return block->step;
}

/* Closes up an array of rows × alphas × size values over one alpha. */
static void remove_alpha(double *values, size_t rows, size_t alphas, size_t size, size_t alpha) {
    double *kept = values;
    for (size_t i = 0; i < rows * alphas; i++) {
        if (i % alphas != alpha) {
            memmove(kept, values + i * size, size * sizeof *values);
            kept += size;
        }
    }
}

void cb_block_drop_alpha(cb_block *block, size_t alpha) {
    const size_t outputs = block->engine->outputs;
    const size_t alpha_size = outputs * block->engine->stride;
    const size_t alphas = block->alpha_count--;
    remove_alpha(block->alphas, 1, alphas, 1, alpha);
    remove_alpha(block->betas, 1, alphas, 1, alpha);
    remove_alpha(block->rates, 1, alphas, 1, alpha);
    remove_alpha(block->shifts, block->repeats, alphas, outputs, alpha);
    for (size_t slot = 0; slot < block->slot_count; slot++) {
        remove_alpha(block->slots[slot], block->repeats, alphas, alpha_size, alpha);
    }
    if (block->scaled != block->slots[0]) {
        remove_alpha(block->scaled, block->repeats, alphas, alpha_size, alpha);
    }
}

size_t cb_block_state_size(const cb_block *block) {
    return block->slot_count * cb_block_width(block) * block->engine->system->columns;
}

/* The state holds repeats × slots × width vectors, without their padding. */
static double *saved_vector(const cb_block *block, size_t index) {
    const size_t width = cb_block_width(block);
    const size_t repeat = index / width / block->slot_count;
    return block->slots[index / width % block->slot_count] +
           (repeat * width + index % width) * block->engine->stride;
}

void cb_block_get_state(const cb_block *block, double *state) {
    const size_t columns = block->engine->system->columns;
    for (size_t i = 0; i * columns < block->repeats * cb_block_state_size(block); i++) {
        memcpy(state + i * columns, saved_vector(block, i), columns * sizeof *state);
    }
}

void cb_block_set_state(cb_block *block, int64_t step, const double *state) {
    const size_t columns = block->engine->system->columns;
    for (size_t i = 0; i * columns < block->repeats * cb_block_state_size(block); i++) {
        memcpy(saved_vector(block, i), state + i * columns, columns * sizeof *state);
    }
    settle(block, step);
}

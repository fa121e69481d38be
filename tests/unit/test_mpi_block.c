/* Blocks against a plain loop over the explicit matrix, for every row type and view. */
#include "suite.h"

#include "base/collective.h"
#include "base/random.h"
#include "sgd/block.h"
#include "sgd/sampler.h"

#include <string.h>

enum {
    ROWS = 41,
    MOST_COLUMNS = 71,
    MOST_OUTPUTS = 3,
    MOST_ALPHAS = 32, /* enough for GEMM, and one too few once an alpha is dropped */
    REPEATS = 2,
    TRAJECTORIES = MOST_ALPHAS * REPEATS,
    READINGS = TRAJECTORIES * CB_METRICS,
    MOST_STATE = TRAJECTORIES * MOST_OUTPUTS * MOST_COLUMNS,
    SHARES = 1 << CB_METRIC_LOSS | 1 << CB_METRIC_ERROR,
    SEED = 11,
    FIRST_REPEAT = 3,
    STEPS = 6,
    CASES = 120
};

/* A random system, both as the block sees its shard and as one explicit matrix. Its stats are made
 * up: a step is defined for any solution and residuals. */
static struct {
    cb_pool pool;
    uint64_t number;
    uint64_t draws;
    cb_system system;
    cb_stats stats;
    cb_sampling sampling;
    cb_engine *engine;
    double alphas[MOST_ALPHAS];
    cb_block_shape shape;
    double x[ROWS][MOST_COLUMNS];
    double norms2[ROWS];
    double residuals[ROWS * MOST_OUTPUTS];
} test;

static size_t choose(size_t choices) {
    return cb_philox(test.number, test.draws++, 0).low % choices;
}

static double *random_values(size_t count) {
    double *values = CB_TAKE(&test.pool, double, count);
    cb_random_gaussians(test.number, ++test.draws, values, count);
    return values;
}

/* Fills test.x with small whole numbers, which every type can hold, and stores the shard. */
static void make_stored_rows(cb_rows *rows, size_t first) {
    rows->values = CB_TAKE(&test.pool, double, rows->count * rows->columns);
    rows->starts = CB_TAKE(&test.pool, size_t, rows->count + 1);
    rows->indices = CB_TAKE(&test.pool, uint32_t, rows->count * rows->columns);
    for (size_t k = 0; k < ROWS * rows->columns; k++) {
        test.x[k / rows->columns][k % rows->columns] = (double)(choose(2) * choose(9));
    }
    for (size_t k = 0, stored = 0; k < rows->count * rows->columns; k++) {
        const double value = test.x[first + k / rows->columns][k % rows->columns];
        if (rows->type == CB_ROWS_BYTE) {
            ((uint8_t *)rows->values)[k] = (uint8_t)value;
        } else if (rows->type == CB_ROWS_FLOAT) {
            ((float *)rows->values)[k] = (float)value;
        } else if (rows->type == CB_ROWS_DOUBLE || value != 0) {
            ((double *)rows->values)[stored] = value;
            rows->indices[stored++] = (uint32_t)(k % rows->columns);
        }
        rows->starts[k / rows->columns + 1] = stored;
    }
}

static void make_view(cb_system *system) {
    const size_t columns = system->stored.columns;
    const bool has_view = system->stored.type != CB_ROWS_DOUBLE; /* as data/system.h says */
    const double *row_scales = has_view && choose(3) == 0 ? random_values(ROWS) : NULL;
    system->row_scales = row_scales != NULL ? (double *)row_scales + system->first_row : NULL;
    system->offsets = has_view && choose(3) == 0 ? random_values(columns) : NULL;
    const size_t scaling = has_view ? choose(3) : 0; /* none, all alike, or each its own */
    system->scales = scaling > 0 ? random_values(columns) : NULL;
    for (size_t j = 0; scaling == 1 && j < columns; j++) {
        system->scales[j] = 0.25;
    }
    system->intercept = has_view && choose(2);
    system->columns = columns + system->intercept;
    for (size_t i = 0; i < ROWS; i++) {
        test.x[i][columns] = 1;
        for (size_t j = 0; j < system->columns; j++) {
            test.x[i][j] -= system->offsets != NULL && j < columns ? system->offsets[j] : 0;
            test.x[i][j] *= system->scales != NULL && j < columns ? system->scales[j] : 1;
            test.x[i][j] *= row_scales != NULL ? row_scales[i] : 1;
            test.norms2[i] += test.x[i][j] * test.x[i][j];
        }
        test.stats.max_norm2 = fmax(test.stats.max_norm2, test.norms2[i]);
    }
    system->norms2 = test.norms2 + system->first_row;
}

/* Three ranks get shards of 30, 0 and 11 rows. */
static int64_t shard_start(int rank) {
    return rank == 0 ? 0 : rank == world->ranks ? ROWS : 30;
}

static void open_case(int number) {
    static const size_t widths[] = {3, 8, 13, MOST_COLUMNS - 1};
    static const int64_t batches[] = {1, 1, 2, 3, 9, 33, 70, 1500};
    memset(&test, 0, sizeof test);
    test.number = (uint64_t)number;
    cb_system *system = &test.system;
    system->rows = ROWS;
    system->first_row = shard_start(world->rank);
    system->stored = (cb_rows){.type = (cb_row_type)(number % 4),
                               .count = (size_t)(shard_start(world->rank + 1) - system->first_row),
                               .columns = widths[choose(CB_LENGTH(widths))]};
    make_stored_rows(&system->stored, (size_t)system->first_row);
    make_view(system);
    system->outputs = choose(MOST_OUTPUTS + 1);
    cb_random_gaussians(test.number, 0, test.residuals, ROWS * system->outputs);
    test.stats.residuals = test.residuals + (size_t)system->first_row * system->outputs;
    test.stats.solution = random_values(system->outputs * system->columns);

    for (size_t alpha = 0; alpha < MOST_ALPHAS; alpha++) {
        test.alphas[alpha] = (double)(alpha + 8) / 32 / test.stats.max_norm2;
    }
    test.shape = (cb_block_shape){.method = &cb_plain_sgd,
                                  .alphas = test.alphas,
                                  .seed = SEED,
                                  .first_repeat = FIRST_REPEAT,
                                  .repeats = REPEATS};
    test.shape.batch = batches[choose(CB_LENGTH(batches))];
    test.shape.alpha_count = choose(4) == 0 ? MOST_ALPHAS : 1 + choose(5);
    test.sampling = (cb_sampling)choose(3);
    const cb_kernel *kernel = NULL;
    ASSERT_OK(cb_choose_kernel(world, choose(2) ? "portable" : NULL, &kernel));
    ASSERT_OK(cb_engine_create(world, system, &test.stats, test.sampling, kernel, &test.engine));
}

static void close_case(void) {
    cb_engine_free(&test.engine);
    cb_pool_release(&test.pool);
}

static cb_block *new_block(void) {
    cb_block *block = NULL;
    ASSERT_OK(cb_block_create(test.engine, &test.shape, &block));
    return block;
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < test.system.columns; j++) {
        sum += a[j] * b[j];
    }
    return sum;
}

/* The weight of each row in one batch, drawn as by a lone rank. */
static void weigh_batch(size_t repeat, int64_t step, double *weights) {
    cb_context alone = {.comm = MPI_COMM_NULL, .ranks = 1, .journal = world->journal};
    cb_sampler sampler = cb_sampler_uniform(ROWS, 0, ROWS, test.sampling == CB_SAMPLING_STRATIFIED);
    if (test.sampling == CB_SAMPLING_ROW_NORM) {
        cb_sampler_weigh(&alone, test.norms2, test.stats.max_norm2, &test.pool, &sampler);
    }
    size_t *rows = CB_TAKE(&test.pool, size_t, test.shape.batch);
    cb_draw draw;
    cb_draw_begin(&draw, &sampler, cb_random_key(SEED, CB_RANDOM_BATCHES, FIRST_REPEAT + repeat),
                  step, test.shape.batch);
    for (size_t i = cb_draw_rows(&draw, rows, (size_t)test.shape.batch); i > 0; i--) {
        weights[rows[i - 1]] += sampler.factors != NULL ? sampler.factors[rows[i - 1]] : 1;
    }
}

static size_t outputs(void) {
    return test.system.outputs > 0 ? test.system.outputs : 1;
}

static void take_plain_step(size_t repeat, int64_t step, double *e) {
    double weights[ROWS] = {0};
    weigh_batch(repeat, step, weights);
    for (size_t v = 0; v < test.shape.alpha_count * outputs(); v++, e += test.system.columns) {
        double misfits[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            misfits[i] = dot(test.x[i], e) + test.residuals[i * outputs() + v % outputs()];
        }
        const double rate = test.alphas[v / outputs()] / (double)test.shape.batch;
        for (size_t i = 0; i < ROWS; i++) {
            for (size_t j = 0; j < test.system.columns; j++) {
                e[j] -= rate * weights[i] * misfits[i] * test.x[i][j];
            }
        }
    }
}

static void check_measures(cb_block *block, const double *e) {
    double values[MOST_ALPHAS][CB_METRICS][REPEATS] = {{{0}}};
    cb_block_measure(block, SHARES, values[0][0]);
    cb_sum(world, values[0][0], READINGS);
    for (size_t t = 0; t < REPEATS * test.shape.alpha_count; t++) {
        double error = 0;
        double loss = 0;
        for (size_t output = 0; output < outputs(); output++, e += test.system.columns) {
            error += dot(e, e);
            for (size_t i = 0; i < ROWS; i++) {
                loss += pow(dot(test.x[i], e), 2) / (2 * ROWS);
            }
        }
        const size_t alphas = test.shape.alpha_count;
        ASSERT_CLOSE(values[t % alphas][CB_METRIC_ERROR][t / alphas], error, 1e-11);
        ASSERT_CLOSE(values[t % alphas][CB_METRIC_LOSS][t / alphas], loss, 1e-11);
    }
}

START_TEST(steps_match_a_plain_loop) {
    open_case(_i);
    cb_block *block = new_block();
    double plain[MOST_STATE];
    cb_block_get_state(block, plain);
    const double *solution = test.stats.solution;
    ASSERT_CLOSE(dot(plain, test.system.outputs > 0 ? solution : plain),
                 test.system.outputs > 0 ? -dot(solution, solution) : 1, 1e-14);
    for (size_t repeat = 0; repeat < REPEATS; repeat++) {
        for (int64_t step = 0; step < STEPS; step++) {
            take_plain_step(repeat, step, plain + repeat * cb_block_state_size(block));
        }
    }
    ck_assert(!cb_block_advance(block, STEPS, NULL));
    double state[MOST_STATE];
    cb_block_get_state(block, state);
    double distance = 0;
    for (size_t k = 0; k < REPEATS * cb_block_state_size(block); k++) {
        distance += fabs(state[k] - plain[k]);
    }
    ck_assert_double_lt(distance, 1e-10);
    check_measures(block, plain);
    cb_block_free(&block);
    close_case();
}
END_TEST

static void assert_same_bits(const cb_block *one, const cb_block *other) {
    double states[2][MOST_STATE];
    cb_block_get_state(one, states[0]);
    cb_block_get_state(other, states[1]);
    ck_assert_mem_eq(states[0], states[1], REPEATS * cb_block_state_size(one) * sizeof(double));
}

/* As a resumed command does it: a new block has only the alphas that are left. */
START_TEST(cutting_up_and_resuming_change_no_bit) {
    open_case(CASES + _i);
    cb_block *unbroken = new_block();
    cb_block *broken = new_block();
    cb_block_advance(unbroken, 3, NULL);
    for (int64_t step = 1; step <= 3; step++) {
        double unused[READINGS];
        cb_block_advance(broken, step, NULL);
        cb_block_measure(broken, SHARES, unused);
    }
    if (test.shape.alpha_count > 1) {
        cb_block_drop_alpha(unbroken, 0);
        cb_block_drop_alpha(broken, 0);
        test.shape.alphas++;
        test.shape.alpha_count--;
    }
    double state[MOST_STATE];
    cb_block_get_state(broken, state);
    cb_block *resumed = new_block();
    cb_block_set_state(resumed, cb_block_step(broken), state);
    cb_block_advance(unbroken, STEPS, NULL);
    cb_block_advance(resumed, STEPS, NULL);
    assert_same_bits(unbroken, resumed);
    cb_block_free(&unbroken);
    cb_block_free(&broken);
    cb_block_free(&resumed);
    close_case();
}
END_TEST

START_TEST(a_diverged_alpha_leaves_the_others_alone) {
    open_case(2 * CASES + _i);
    test.shape.alpha_count = MOST_ALPHAS;
    double values[2][MOST_ALPHAS][CB_METRICS][REPEATS];
    for (size_t diverges = 0; diverges < 2; diverges++) {
        test.alphas[0] = diverges ? 1e300 : 0;
        cb_block *block = new_block();
        cb_block_advance(block, STEPS, NULL);
        cb_block_measure(block, SHARES, values[diverges][0][0]);
        cb_sum(world, values[diverges][0][0], READINGS);
        cb_block_free(&block);
    }
    ck_assert(!isfinite(values[1][0][CB_METRIC_ERROR][0]));
    ck_assert_mem_eq(values[0] + 1, values[1] + 1, sizeof values[0] - sizeof values[0][0]);
    close_case();
}
END_TEST

static bool last_rank_wants_it(void *asked_at, int64_t step) {
    *(int64_t *)asked_at = step;
    return world->rank == world->ranks - 1 && step >= 20;
}

START_TEST(one_rank_pauses_them_all) {
    open_case(0);
    test.shape.repeats = (size_t)_i; /* a block without repeats takes part too */
    cb_block *block = new_block();
    int64_t asked_at = 0;
    const cb_pause pause = {.wanted = last_rank_wants_it, .user = &asked_at};
    ck_assert(cb_block_advance(block, INT64_MAX, &pause));
    cb_broadcast_from(world, world->ranks - 1, &asked_at, sizeof asked_at);
    ck_assert_int_eq(cb_block_step(block), asked_at);
    ck_assert(!cb_block_advance(block, asked_at + 2, NULL));
    ck_assert_int_eq(cb_block_step(block), asked_at + 2);
    cb_block_free(&block);
    close_case();
}
END_TEST

static bool never(void *user, int64_t step) {
    (void)user;
    (void)step;
    return false;
}

/* Repeats then take turns whose length follows the clock. */
START_TEST(listening_for_a_pause_changes_no_bit) {
    open_case(3 * CASES + _i);
    test.shape.batch = 1 + _i % 3;
    test.shape.alpha_count = MOST_ALPHAS;
    cb_block *listening = new_block();
    cb_block *single = new_block();
    ck_assert(!cb_block_advance(listening, 40, &(cb_pause){.wanted = never}));
    for (int64_t step = 1; step <= 40; step++) {
        cb_block_advance(single, step, NULL);
    }
    assert_same_bits(listening, single);
    cb_block_free(&listening);
    cb_block_free(&single);
    close_case();
}
END_TEST

START_TEST(a_signal_to_one_rank_abandons_a_long_step) {
    open_case(CB_ROWS_DOUBLE);
    test.shape.alpha_count = MOST_ALPHAS;
    const size_t work = MOST_ALPHAS * outputs() * (test.system.columns + 16) * REPEATS;
    test.shape.batch = (int64_t)(1.1e9 * world->ranks / (double)work);
    cb_block *broken = new_block();
    cb_block *unbroken = new_block();
    const cb_pause pause = {.wanted = never, .may_abandon = true};
    const volatile sig_atomic_t signalled = world->rank == world->ranks - 1;
    world->journal->listener.stop_signal = &signalled;
    ck_assert(cb_block_advance(broken, 1, &pause));
    world->journal->listener.stop_signal = NULL;
    ck_assert_int_eq(cb_block_step(broken), 0);
    assert_same_bits(broken, unbroken);

    ck_assert(!cb_block_advance(broken, 1, &pause));
    cb_block_advance(unbroken, 1, NULL);
    assert_same_bits(broken, unbroken);
    cb_block_free(&broken);
    cb_block_free(&unbroken);
    close_case();
}
END_TEST

START_TEST(a_block_too_large_for_memory_is_refused) {
    open_case(0);
    test.shape.repeats = (size_t)1 << 61;
    cb_block *block = NULL;
    ck_assert_int_eq(cb_block_create(test.engine, &test.shape, &block), CB_ERROR_MACHINE);
    ck_assert_ptr_nonnull(strstr(world->journal->message, "repeats"));
    close_case();
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, steps_match_a_plain_loop, 0, CASES);
    tcase_add_loop_test(tests, cutting_up_and_resuming_change_no_bit, 0, CASES / 2);
    tcase_add_loop_test(tests, a_diverged_alpha_leaves_the_others_alone, 0, 12);
    tcase_add_loop_test(tests, one_rank_pauses_them_all, 0, 2);
    tcase_add_loop_test(tests, listening_for_a_pause_changes_no_bit, 0, 12);
    tcase_add_test(tests, a_signal_to_one_rank_abandons_a_long_step);
    tcase_add_test(tests, a_block_too_large_for_memory_is_refused);
}

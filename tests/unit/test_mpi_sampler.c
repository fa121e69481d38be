/* The samplers' distributions, and that shards make no difference to them. */
#include "suite.h"

#include "base/collective.h"
#include "base/random.h"
#include "sgd/sampler.h"

#include <string.h>

enum {
    ROWS = 37,
    ROOM = CB_DRAW_LEAF
};

static const int64_t BATCHES[] = {1, 5, 64, 65, 1000};

/* Empty shards, shards of one row and a large one. */
static const int64_t EDGES[] = {0, 0, 1, 2, 9, 9, 18, 19, 36, ROWS, ROWS};

/* Adds the times that each row of the shard is in a batch. */
static void count_rows(const cb_sampler *sampler, int64_t step, int64_t batch, double *counts) {
    cb_draw draw;
    cb_draw_begin(&draw, sampler, cb_random_key(7, CB_RANDOM_BATCHES, 0), step, batch);
    while (!cb_draw_is_done(&draw)) {
        size_t rows[ROOM];
        const size_t count = cb_draw_rows(&draw, rows, batch < ROOM ? (size_t)batch : ROOM);
        for (size_t i = 0; i < count; i++) {
            counts[rows[i]]++;
        }
    }
}

static void count_over_shards(bool stratified, int64_t step, int64_t batch, double *counts) {
    for (size_t p = 0; p + 1 < CB_LENGTH(EDGES); p++) {
        const size_t count = (size_t)(EDGES[p + 1] - EDGES[p]);
        const cb_sampler shard = cb_sampler_uniform(ROWS, EDGES[p], count, stratified);
        count_rows(&shard, step, batch, counts + EDGES[p]);
    }
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

static bool same_counts(const double *a, const double *b, size_t count) {
    bool same = true;
    for (size_t i = 0; i < count; i++) {
        same = same && a[i] == b[i];
    }
    return same;
}

/* Pearson's statistic against counts in proportion to `weights`, or alike for NULL. */
static double chi_square(const double *counts, const double *weights, size_t cells) {
    const double each = sum_of(counts, cells) / (weights ? sum_of(weights, cells) : (double)cells);
    double sum = 0;
    for (size_t i = 0; i < cells; i++) {
        const double expected = each * (weights ? weights[i] : 1);
        sum += counts[i] == expected ? 0 : pow(counts[i] - expected, 2) / expected;
    }
    return sum;
}

/* Within 4.5 deviations on either side, by Wilson and Hilferty's cube root. */
static void assert_chi_square(double statistic, double freedom) {
    const double variance = 2 / (9 * freedom);
    ck_assert_double_eq_tol(cbrt(statistic / freedom), 1 - variance, 4.5 * sqrt(variance));
}

START_TEST(shards_draw_the_parts_of_one_batch) {
    const bool stratified = _i % 2;
    const int64_t batch = BATCHES[_i / 2];
    const cb_sampler whole = cb_sampler_uniform(ROWS, 0, ROWS, stratified);
    for (int64_t step = 0; step < 30; step++) {
        double at_once[ROWS] = {0};
        double in_parts[ROWS] = {0};
        count_rows(&whole, step, batch, at_once);
        count_over_shards(stratified, step, batch, in_parts);
        ck_assert(sum_of(at_once, ROWS) == (double)batch);
        ck_assert(same_counts(at_once, in_parts, ROWS));
    }
}
END_TEST

/* The counts of all steps together show a bias; those of each step show a wrong spread. */
START_TEST(iid_counts_are_multinomial) {
    const int64_t batch = BATCHES[_i];
    const int64_t steps = 100000 / (batch + 10);
    double totals[ROWS] = {0};
    double spread = 0;
    for (int64_t step = 0; step < steps; step++) {
        double counts[ROWS] = {0};
        count_over_shards(false, step, batch, counts);
        spread += chi_square(counts, NULL, ROWS);
        for (size_t i = 0; i < ROWS; i++) {
            totals[i] += counts[i];
        }
    }
    assert_chi_square(chi_square(totals, NULL, ROWS), ROWS - 1);
    assert_chi_square(spread, (double)steps * (ROWS - 1));
}
END_TEST

START_TEST(a_shard_of_a_huge_system_gets_its_share) {
    const int64_t rows = 3000000000007;
    const cb_sampler shard = cb_sampler_uniform(rows, rows / 2 - 5, (size_t)rows / 1000, _i);
    cb_draw draw;
    cb_draw_begin(&draw, &shard, 1, (int64_t)1 << 40, 4000000);
    double tenths[10] = {0};
    while (!cb_draw_is_done(&draw)) {
        size_t numbers[ROOM];
        for (size_t i = cb_draw_rows(&draw, numbers, ROOM); i > 0; i--) {
            tenths[numbers[i - 1] * 10 / shard.own]++;
        }
    }
    for (size_t i = 0; i < 10; i++) {
        ck_assert_double_eq_tol(tenths[i], 400, _i ? 2 : 4.5 * sqrt(400));
    }
}
END_TEST

START_TEST(the_rows_of_successive_steps_are_independent) {
    enum {
        FEW = 7
    };
    const cb_sampler sampler = cb_sampler_uniform(FEW, 0, FEW, _i);
    double pairs[FEW * FEW] = {0};
    for (int64_t step = 0; step < 20000; step += 2) {
        double first[FEW] = {0};
        double second[FEW] = {0};
        count_rows(&sampler, step, 1, first);
        count_rows(&sampler, step + 1, 1, second);
        for (size_t cell = 0; cell < CB_LENGTH(pairs); cell++) {
            pairs[cell] += first[cell / FEW] * second[cell % FEW];
        }
    }
    assert_chi_square(chi_square(pairs, NULL, CB_LENGTH(pairs)), FEW * FEW - 1);
}
END_TEST

/* Large enough to be halved, so that the random bits of the tree are what is tested. */
START_TEST(the_counts_of_successive_steps_are_uncorrelated) {
    const int64_t steps = 1000;
    const double mean = 20;
    double before[ROWS] = {0};
    double covariance = 0;
    for (int64_t step = 0; step <= steps; step++) {
        double counts[ROWS] = {0};
        count_over_shards(false, step, (int64_t)mean * ROWS, counts);
        for (size_t i = 0; step > 0 && i < ROWS; i++) {
            covariance += (counts[i] - mean) * (before[i] - mean);
        }
        memcpy(before, counts, sizeof counts);
    }
    ck_assert_double_eq_tol(covariance, 0, 4.5 * mean * sqrt((double)steps * ROWS));
}
END_TEST

START_TEST(stratified_batches_are_even_and_unbiased) {
    const int64_t batch = BATCHES[_i];
    const int64_t steps = 50000 / (batch + 10);
    double totals[ROWS] = {0};
    double most_off = 0;
    for (int64_t step = 0; step < steps; step++) {
        double counts[ROWS] = {0};
        count_over_shards(true, step, batch, counts);
        for (size_t i = 0; i < ROWS; i++) {
            const double share = (double)batch * (double)(i + 1) / ROWS;
            most_off = fmax(most_off, fabs(sum_of(counts, i + 1) - share));
            totals[i] += counts[i];
        }
    }
    ck_assert_double_lt(most_off, 1);
    /* Only the two strata at a row's ends are left to chance. */
    const double expected = (double)(steps * batch) / ROWS;
    for (size_t i = 0; i < ROWS; i++) {
        ck_assert_double_eq_tol(totals[i], expected, 4.5 * sqrt(fmin(expected, (double)steps / 2)));
    }
}
END_TEST

/* Draws by `norms2` on the ranks of `context`, and gives every rank all the counts and factors. */
static void draw_by_norm(cb_context *context, const double *norms2, double *counts,
                         double *factors) {
    const int64_t first = cb_share_start(ROWS, context->rank, context->ranks);
    const size_t count = (size_t)(cb_share_start(ROWS, context->rank + 1, context->ranks) - first);
    cb_sampler sampler = cb_sampler_uniform(ROWS, first, count, false);
    cb_pool pool = {0};
    ASSERT_OK(cb_sampler_weigh(context, norms2 + first, 100, &pool, &sampler));
    for (int64_t step = 0; step < 100; step++) {
        count_rows(&sampler, step, 1000, counts + first);
    }
    memcpy(factors + first, sampler.factors, count * sizeof *factors);
    cb_sum(context, counts, ROWS);
    cb_sum(context, factors, ROWS);
    cb_pool_release(&pool);
}

START_TEST(row_norm_sampling_follows_the_norms_on_any_ranks) {
    enum {
        ZERO_ROWS = 14
    }; /* the whole of the first of three shards, and more */
    double norms2[ROWS] = {0};
    for (size_t i = ZERO_ROWS - 1; i < ROWS - 1; i++) {
        norms2[i] = i % 5 == 0 ? 100 : 0.1 * (double)i;
    }
    cb_context alone;
    cb_context_split(world, world->rank, &alone);
    double counts[2][ROWS] = {{0}};
    double factors[2][ROWS] = {{0}};
    draw_by_norm(world, norms2, counts[0], factors[0]);
    draw_by_norm(&alone, norms2, counts[1], factors[1]);
    cb_context_close(&alone);

    ck_assert(same_counts(counts[0], counts[1], ROWS));
    ck_assert(same_counts(factors[0], factors[1], ROWS));
    assert_chi_square(chi_square(counts[0], norms2, ROWS), ROWS - ZERO_ROWS - 1);
    for (size_t i = ZERO_ROWS - 1; i < ROWS - 1; i++) {
        ASSERT_CLOSE(factors[0][i], sum_of(norms2, ROWS) / ROWS / norms2[i], 1e-12);
    }
}
END_TEST

void add_tests(TCase *tests) {
    const int batches = CB_LENGTH(BATCHES);
    tcase_add_loop_test(tests, shards_draw_the_parts_of_one_batch, 0, 2 * batches);
    tcase_add_loop_test(tests, iid_counts_are_multinomial, 0, batches);
    tcase_add_loop_test(tests, a_shard_of_a_huge_system_gets_its_share, 0, 2);
    tcase_add_loop_test(tests, the_rows_of_successive_steps_are_independent, 0, 2);
    tcase_add_test(tests, the_counts_of_successive_steps_are_uncorrelated);
    tcase_add_loop_test(tests, stratified_batches_are_even_and_unbiased, 0, batches);
    tcase_add_test(tests, row_norm_sampling_follows_the_norms_on_any_ranks);
}

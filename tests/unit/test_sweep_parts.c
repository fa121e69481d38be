/* The parts of a sweep that need no system: logging, the grid, intervals and the fit. */
#include "suite.h"

#include "base/random.h"
#include "experiment/alpha_grid.h"
#include "experiment/knee.h"
#include "experiment/runner/log_schedule.h"
#include "experiment/runner/run_log.h"
#include "experiment/student.h"

#include <stdlib.h>
#include <string.h>

static int points_between(cb_log_schedule schedule, int64_t low, int64_t high) {
    int count = 0;
    for (int64_t step = 0; step < high; step = cb_next_logged_step(&schedule, step)) {
        count += step >= low;
    }
    return count;
}

START_TEST(the_schedule_thins_out_and_ends_on_the_last_step) {
    cb_log_schedule schedule = {.last_step = INT64_MAX};
    ck_assert_int_eq(points_between(schedule, 0, 40), 40);
    ck_assert_int_le(abs(points_between(schedule, 100000, 1000000) - 50), 1);
    ck_assert_int_gt(points_between(schedule, 0, INT64_MAX), 800);
    schedule.costly_loss = true;
    ck_assert_int_le(abs(points_between(schedule, 100000, 1000000) - 10), 1);
    ck_assert_int_eq(cb_next_logged_step(&(cb_log_schedule){.last_step = 25, .every = 10}, 20), 25);
}
END_TEST

START_TEST(the_logged_steps_are_counted_as_they_are_listed) {
    const cb_random_words draw = cb_philox(9, (uint64_t)_i, 0);
    const cb_log_schedule schedule = {.last_step = 1 + (int64_t)(draw.low % 900),
                                      .every = (int64_t)(draw.high % 9),
                                      .costly_loss = _i % 2 == 0,
                                      .never_sparser = _i % 3 == 0};
    const double until = _i % 5 == 0 ? NAN : 1000 * cb_uniform(draw.high);
    int64_t steps[1000];
    const size_t count = cb_list_logged_steps(&schedule, until, steps);
    const double end = fmin(until, (double)schedule.last_step);
    ck_assert((double)steps[count - 1] >= end && (double)steps[count - 2] < end);
    ck_assert_int_eq(points_between(schedule, 0, steps[count - 1]) + 1, (int)count);
    ck_assert_uint_eq(cb_list_logged_steps(&schedule, until, NULL), count);
}
END_TEST

START_TEST(a_crossing_is_exact_for_an_exponential) {
    const cb_reading above = {10, exp(-1.0)};
    ASSERT_CLOSE(cb_crossing(above, (cb_reading){30, exp(-3.0)}, exp(-1.7)), 17.0, 1e-14);
    ASSERT_CLOSE(cb_crossing(above, (cb_reading){11, 0}, 0.1), 11.0, 0);
}
END_TEST

/* Published values of the 97.5% point. */
START_TEST(student_matches_the_tables) {
    ASSERT_CLOSE(cb_student_95(7), 2.365, 3e-4);
    ASSERT_CLOSE(cb_student_95(8), 2.306, 3e-4);
    ASSERT_CLOSE(cb_student_95(30), 2.042, 3e-4);
}
END_TEST

START_TEST(the_search_finds_the_best_place_from_any_start) {
    const cb_random_words draw = cb_philox(5, (uint64_t)_i, 0);
    cb_alpha_grid grid = {.start = (int)(draw.low % 80) - 60, .top = 8 + (int)(draw.low >> 60)};
    const double ideal = 100 * cb_uniform(draw.high) - 70;
    int places[CB_MOST_PLACES_AT_ONCE];
    for (size_t count = 0; (count = cb_next_places(&grid, places)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            ck_assert_int_le(places[i], grid.top);
            if (grid.count == 0 || fabs(places[i] - ideal) < fabs(grid.best - ideal)) {
                grid.best = places[i];
            }
            grid.tried[grid.count++] = places[i];
        }
    }
    ck_assert_int_eq(grid.best, (int)fmin(round(ideal), grid.top));
    ck_assert_uint_le(grid.count, 40);
}
END_TEST

START_TEST(a_limit_on_a_place_excludes_it) {
    ck_assert_int_eq(cb_place_below(0.3, 0.6 * (1 + 1e-13)), 7);
    ck_assert_int_eq(cb_place_below(0.3, 0.61), 8);
}
END_TEST

/* Two repeats decay at the rates 0.1 and 0.2, so at step t the jackknife's error is 0.05 t. */
START_TEST(the_margin_of_two_repeats_has_a_closed_form) {
    cb_run_log log = {.metrics = 1 << CB_METRIC_LOSS, .repeats = 2};
    ck_assert(cb_log_reserve(&log, 6));
    for (int step = 0; step < 6; step++) {
        const double values[CB_METRICS][2] = {{3 * exp(-0.1 * step), exp(-0.2 * step)}};
        cb_log_add(&log, step, values[0]);
    }
    const double error = 0.05 * sqrt((2 * 2 + 3 * 3 + 4 * 4) / 3.0);
    ASSERT_CLOSE(cb_log_margin(&log, CB_METRIC_LOSS, 4), exp(12.7062 * error), 1e-12);
    cb_log_free(&log);
}
END_TEST

/* Doublings from 1 that follow the model, with noise of a known size in the log of the steps. */
static cb_node *fitted(int batches, double knee, double steps_min, double noise, uint64_t seed) {
    double errors[32];
    cb_random_gaussians(seed, 0, errors, (size_t)batches);
    cb_sweep_point points[32];
    for (int i = 0; i < batches; i++) {
        const double steps = steps_min * (1 + ldexp(knee, -i)) * exp(noise * errors[i]);
        points[i] = (cb_sweep_point){.batch = (int64_t)1 << i,
                                     .outcome = CB_OUTCOME_REACHED,
                                     .steps = steps,
                                     .steps_low = steps * exp(-2 * noise),
                                     .steps_high = steps * exp(2 * noise)};
    }
    points[batches] = (cb_sweep_point){.outcome = CB_OUTCOME_DIVERGED};
    cb_sweep sweep = {.node = cb_tree_new(CB_OBJECT),
                      .method = "sgd",
                      .points = points,
                      .point_count = (size_t)batches + 1};
    cb_fit_knee(&sweep, INFINITY);
    cb_warn_of_knee(world, &sweep);
    return sweep.node;
}

START_TEST(the_fit_recovers_the_model) {
    const double knee = 0.3 * pow(3, _i);
    cb_node *sweep = fitted(13, knee, 40, 0, 0);
    ck_assert_str_eq(cb_get_text(sweep, "fit_status"), "ok");
    ASSERT_CLOSE(cb_get_real(sweep, "b_knee"), knee, 1e-10);
    ASSERT_CLOSE(cb_get_real(sweep, "steps_min"), 40.0, 1e-10);
    cb_tree_free(&sweep);
}
END_TEST

START_TEST(the_interval_of_the_knee_covers_it) {
    enum {
        FITS = 300
    };
    int covered = 0;
    double width = 0;
    double spread = 0;
    for (uint64_t seed = 0; seed < FITS; seed++) {
        cb_node *sweep = fitted(11, 30, 40, 0.1, seed);
        const double low = cb_get_real(sweep, "b_knee_low");
        const double high = cb_get_real(sweep, "b_knee_high");
        covered += low < 30 && 30 < high;
        width += log(high / low) / FITS;
        spread += pow(log(cb_get_real(sweep, "b_knee") / 30), 2) / FITS;
        cb_tree_free(&sweep);
    }
    ck_assert(covered >= FITS * 0.95 - 3 * sqrt(FITS * 0.95 * 0.05));
    ck_assert(width < 1.5 * 2 * 1.96 * sqrt(spread));
}
END_TEST

static void assert_fit(cb_node *sweep, const char *status, const char *advice, bool has_knee) {
    ck_assert_str_eq(cb_get_text(sweep, "fit_status"), status);
    ck_assert_ptr_nonnull(strstr(cb_get_text(sweep, "fit_message"), advice));
    ck_assert(isnan(cb_get_real(sweep, "b_knee")) != has_knee);
    cb_tree_free(&sweep);
}

START_TEST(a_fit_that_says_little_is_flagged) {
    assert_fit(fitted(3, 1, 40, 0, 0), "too_few_batches", "add 8..16 to --batch", false);
    assert_fit(fitted(6, 17, 40, 0, 0), "not_saturated", "add 64..128 to --batch", false);
    assert_fit(fitted(8, 17, 4, 0, 0), "too_few_steps", "--target", true);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_schedule_thins_out_and_ends_on_the_last_step);
    tcase_add_loop_test(tests, the_logged_steps_are_counted_as_they_are_listed, 0, 200);
    tcase_add_test(tests, a_crossing_is_exact_for_an_exponential);
    tcase_add_test(tests, student_matches_the_tables);
    tcase_add_loop_test(tests, the_search_finds_the_best_place_from_any_start, 0, 100);
    tcase_add_test(tests, a_limit_on_a_place_excludes_it);
    tcase_add_test(tests, the_margin_of_two_repeats_has_a_closed_form);
    tcase_add_loop_test(tests, the_fit_recovers_the_model, 0, 8);
    tcase_add_test(tests, the_interval_of_the_knee_covers_it);
    tcase_add_test(tests, a_fit_that_says_little_is_flagged);
}

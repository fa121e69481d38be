#include "suite.h"

#include <critbatch/critbatch.h>

#include <string.h>

enum {
    ROWS = 6
};

/* Three copies of each of two axes, of lengths 1 and 2, all on the last rank. H is diag(1/2, 2). */
static const double AXES[2 * ROWS] = {1, 0, 1, 0, 1, 0, 0, 2, 0, 2, 0, 2};

static cb_status create(const double *x, const double *y, cb_problem **problem) {
    const size_t rows = world->rank == world->ranks - 1 ? ROWS : 0;
    return cb_problem_create(world->comm, x, rows, 2, y, y != NULL, problem);
}

START_TEST(figures_match_their_closed_forms) {
    cb_problem *problem = NULL;
    ck_assert_int_eq(create(AXES, NULL, &problem), CB_OK);
    ASSERT_CLOSE(cb_problem_stat(problem, "b_c"), 8.5 / 4.25 + 1, 1e-13);
    ASSERT_CLOSE(cb_problem_stat(problem, "dimension"), 2.0, 0);
    ASSERT_CLOSE(cb_problem_alpha_safe(problem, 3), 3.0 / (4 + 2 * 2), 1e-13);
    ck_assert(isnan(cb_problem_stat(problem, "optimum_loss")));
    ck_assert(isnan(cb_problem_alpha_safe(problem, 0)));
    cb_problem_destroy(&problem);
    cb_problem_destroy(&problem);
    ck_assert_ptr_null(problem);
}
END_TEST

START_TEST(a_run_outlives_its_problem) {
    const double y[ROWS] = {3, 3, 3, 8, 8, 8};
    cb_problem *problem = NULL;
    cb_run *run = NULL;
    ck_assert_int_eq(create(AXES, y, &problem), CB_OK);
    ck_assert_int_eq(cb_problem_run(problem, 4, 0.3, 1000, 1e-9, 5, 1, &run), CB_OK);
    cb_problem_destroy(&problem);

    const double *errors = NULL;
    const double *losses = NULL;
    const size_t points = cb_run_curves(run, NULL, &errors, &losses);
    ck_assert_str_eq(cb_run_outcome(run), "reached");
    ASSERT_CLOSE(errors[0], 9.0 + 16, 1e-13);
    ASSERT_CLOSE(losses[0], (0.5 * 9 + 2 * 16) / 2, 1e-13);
    ck_assert(losses[points - 1] <= 1e-9 * losses[0] && losses[points - 2] > 1e-9 * losses[0]);
    cb_run_destroy(&run);
    cb_run_destroy(&run);
}
END_TEST

START_TEST(bad_arguments_are_refused_on_every_rank) {
    cb_problem *problem = NULL;
    cb_run *run = NULL;
    ck_assert_int_eq(create(AXES, NULL, &problem), CB_OK);
    const double alpha = world->rank == world->ranks - 1 ? NAN : 0.1;
    ck_assert_int_eq(cb_problem_run(problem, 1, alpha, 10, 0, 1, 0, &run), CB_ERROR_INPUT);
    ck_assert_ptr_nonnull(strstr(cb_problem_message(problem), "alpha"));
    ck_assert_int_eq(cb_problem_run(problem, 1, 50, 1000, 0, 2, 0, &run), CB_OK);
    ck_assert_str_eq(cb_run_outcome(run), "diverged");
    cb_run_destroy(&run);
    cb_problem_destroy(&problem);

    const double with_nan[2 * ROWS] = {1, 2, 3, NAN};
    ck_assert_int_eq(create(with_nan, NULL, &problem), CB_ERROR_INPUT);
    ck_assert_uint_gt(strlen(cb_problem_message(problem)), 0);
    ck_assert_int_eq(cb_problem_run(problem, 1, 0.1, 10, 0, 1, 0, &run), CB_ERROR_INPUT);
    cb_problem_destroy(&problem);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, figures_match_their_closed_forms);
    tcase_add_test(tests, a_run_outlives_its_problem);
    tcase_add_test(tests, bad_arguments_are_refused_on_every_rank);
}

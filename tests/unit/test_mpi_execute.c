/* The public API: options by name, commands on the caller's shard, the listener and the result. */
#include "suite.h"

#include <critbatch/critbatch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROWS = 6,
    KINDS = 4 /* of shard: the three dense ones, and sparse */
};

/* Three copies of each of two axes, of lengths 1 and 2, all on the last rank. H is diag(1/2, 2),
 * and the solution is (3, 4). */
static const uint8_t BYTES[] = {1, 0, 1, 0, 1, 0, 0, 2, 0, 2, 0, 2};
static const float FLOATS[] = {1, 0, 1, 0, 1, 0, 0, 2, 0, 2, 0, 2};
static const double DOUBLES[] = {1, 0, 1, 0, 1, 0, 0, 2, 0, 2, 0, 2};
static const size_t STARTS[] = {0, 1, 2, 3, 4, 5, 6};
static const uint32_t INDICES[] = {0, 0, 0, 1, 1, 1};
static const double ENTRIES[] = {1, 1, 1, 2, 2, 2};
static const double Y[] = {3, 3, 3, 8, 8, 8};

static bool is_last(void) {
    return world->rank == world->ranks - 1;
}

static cb_options *on_shard(const char *command, int kind) {
    static const void *const dense[] = {BYTES, FLOATS, DOUBLES};
    const size_t rows = is_last() ? ROWS : 0;
    cb_options *options = NULL;
    ck_assert_int_eq(cb_options_create(command, &options), CB_OK);
    cb_options_set_y(options, Y, 1);
    ck_assert_int_eq(kind < (int)CB_LENGTH(dense)
                         ? cb_options_set_dense(options, (cb_dense_type)kind, dense[kind], rows, 2)
                         : cb_options_set_sparse(options, STARTS, INDICES, ENTRIES, rows, 2),
                     CB_OK);
    return options;
}

static cb_result *executed(cb_options *options, const cb_listener *listener, cb_status expected) {
    cb_result *result = NULL;
    const cb_status status = cb_execute(world->comm, options, listener, &result);
    ck_assert_msg(status == expected, "status %d: %s", status, cb_result_message(result));
    cb_options_destroy(&options);
    cb_options_destroy(&options);
    return result;
}

static void assert_refused(cb_options *options, const char *must_say) {
    cb_result *result = executed(options, NULL, CB_ERROR_INPUT);
    ck_assert_msg(strstr(cb_result_message(result), must_say), "%s", cb_result_message(result));
    ck_assert_ptr_null(cb_result_tree(result));
    cb_result_destroy(&result);
}

START_TEST(every_kind_of_shard_is_preprocessed_and_solved) {
    cb_options *options = on_shard("stats", _i);
    cb_options_set(options, "divide", "2");
    cb_result *result = executed(options, NULL, CB_OK);
    const cb_node *tree = cb_result_tree(result);
    ASSERT_CLOSE(cb_node_real(tree, "stats/lambda_max"), 0.5, 1e-13);
    ck_assert_uint_eq(cb_node_count(tree, "stats/solution"), 2);
    ASSERT_CLOSE(cb_node_reals(tree, "stats/solution")[0], 6.0, 1e-13);
    ASSERT_CLOSE(cb_node_reals(tree, "stats/solution")[1], 8.0, 1e-13);
    cb_result_destroy(&result);
    cb_result_destroy(&result);
}
END_TEST

START_TEST(a_path_finds_its_value_or_nothing) {
    cb_options *options = on_shard("stats", 0);
    cb_options_set(options, "--batch", "2..8");
    cb_options_set(options, "tag", "a/b=c");
    cb_result *result = executed(options, NULL, CB_OK);
    const cb_node *tree = cb_result_tree(result);
    ck_assert_int_eq(cb_node_int(tree, "batches/2/batch"), 8);
    ck_assert_int_eq(cb_node_ints(tree, "options/batch")[1], 4);
    ck_assert_str_eq(cb_node_text(tree, "tags/a/b"), "c");
    ck_assert(cb_node_bool(tree, "stats/exact"));
    ck_assert_ptr_eq(cb_node_parent(cb_node_find(tree, "stats")), cb_node_find(tree, ""));
    const char *const nowhere[] = {"batches/3", "batches/-1", "batches/x", "stat", "status/0"};
    for (size_t i = 0; i < CB_LENGTH(nowhere); i++) {
        ck_assert_ptr_null(cb_node_find(tree, nowhere[i]));
    }
    ck_assert(isnan(cb_node_real(tree, "status")) && cb_node_reals(tree, "options/batch") == NULL);
    cb_result_destroy(&result);
}
END_TEST

/* Both need the rows on ranks that were given none. */
START_TEST(groups_and_scale_take_the_callers_shard) {
    double losses[2];
    for (int groups = 0; groups < 2; groups++) {
        cb_options *options = on_shard("run", _i);
        cb_options_set(options, "batch", "3");
        cb_options_set(options, "steps", "4");
        cb_options_set(options, "groups", groups && world->ranks > 1 ? "2" : "1");
        cb_result *result = executed(options, NULL, CB_OK);
        losses[groups] = cb_node_reals(cb_result_tree(result), "runs/0/loss")[4];
        cb_result_destroy(&result);
    }
    ASSERT_CLOSE(losses[1], losses[0], 1e-12);

    cb_options *options = on_shard("scale", _i);
    cb_options_set(options, "batch", "4");
    cb_options_set(options, "steps", "2");
    cb_options_set(options, "repeats", "1");
    cb_result *result = executed(options, NULL, CB_OK);
    ck_assert_uint_eq(cb_node_count(cb_result_tree(result), "scale/layouts"), (size_t)world->ranks);
    cb_result_destroy(&result);
}
END_TEST

START_TEST(a_failure_on_one_rank_is_kept_and_reaches_all) {
    cb_options *options = on_shard("run", 0);
    if (is_last()) {
        ck_assert_int_eq(cb_options_set(options, "bacth", "4"), CB_ERROR_INPUT);
        ck_assert_int_eq(cb_options_set(options, "batch", "4"), CB_ERROR_INPUT);
    }
    assert_refused(options, "Did you mean --batch?");

    options = on_shard("run", 0);
    cb_options_set(options, "alpha", "best");
    assert_refused(options, "needs a --target");

    cb_options_create("swep", &options);
    assert_refused(options, "Did you mean sweep?");

    if (world->ranks > 1) {
        options = on_shard("run", 0);
        cb_options_set(options, "steps", is_last() ? "7" : "5");
        assert_refused(options, "--steps is 5 in the first and 7 in the second");
    }
}
END_TEST

typedef struct heard {
    volatile sig_atomic_t stop;
    char code[32];
} heard;

static void stop_at_progress(void *user, const char *task, double done) {
    ((heard *)user)->stop = strcmp(task, "running") == 0 && done >= 0;
}

static void keep_code(void *user, const char *code, const char *message) {
    snprintf(((heard *)user)->code, sizeof((heard *)user)->code, "%s", *message ? code : "");
}

static cb_options *resumable_run(const char *archive) {
    cb_options *options = on_shard("run", 2);
    cb_options_set(options, "batch", "2");
    cb_options_set(options, "alpha", "0.01,50");
    cb_options_set(options, "steps", "40");
    cb_options_set(options, "output", archive);
    cb_options_set(options, "resume", NULL);
    return options;
}

START_TEST(a_listener_hears_and_stops_and_the_command_resumes) {
    char archive[64];
    snprintf(archive, sizeof archive, "test_mpi_execute.%d.h5", (int)getpid());
    heard log = {0};
    const cb_listener stopper = {&log, .progress = stop_at_progress, .stop_signal = &log.stop};
    cb_result *result = executed(resumable_run(archive), is_last() ? &stopper : NULL, CB_STOPPED);
    ck_assert_str_eq(cb_node_text(cb_result_tree(result), "runs/0/outcome"), "stopped");
    cb_result_destroy(&result);

    result = executed(resumable_run(archive), &(cb_listener){&log, .warning = keep_code}, CB_OK);
    ck_assert_str_eq(log.code, "diverged");
    ck_assert_str_eq(cb_node_text(cb_result_tree(result), "runs/0/outcome"), "finished");
    cb_result_destroy(&result);

    cb_options *options = NULL;
    cb_options_create("show", &options);
    cb_options_set_sources(options, &(const char *){archive}, 1);
    result = executed(options, NULL, CB_OK);
    ck_assert_str_eq(cb_node_text(cb_result_tree(result), "warnings/0/code"), "diverged");
    cb_result_destroy(&result);
    remove(archive);
}
END_TEST

/* The solution predicts 3 and 8 for these rows, which lie on the first rank. */
START_TEST(held_out_arrays_score_the_solution) {
    static const double x[] = {1, 0, 0, 2};
    static const size_t starts[] = {0, 1, 2};
    static const uint32_t indices[] = {0, 1};
    static const double entries[] = {1, 2};
    static const double y[] = {4, 5};
    const size_t rows = world->rank == 0 ? 2 : 0;
    cb_options *options = on_shard("stats", _i);
    cb_options_set(options, "divide", "4");
    cb_options_set_test_dense(options, CB_DENSE_DOUBLES, x, rows, 1);
    cb_options_set_test_y(options, y, 1);
    cb_result *result = NULL;
    ck_assert_int_eq(cb_execute(world->comm, options, NULL, &result), CB_ERROR_INPUT);
    ck_assert_ptr_nonnull(strstr(cb_result_message(result), "have 1 column, and the training"));
    cb_result_destroy(&result);

    if (_i % 2 == 0) {
        cb_options_set_test_sparse(options, starts, indices, entries, rows, 2);
    } else {
        cb_options_set_test_dense(options, CB_DENSE_DOUBLES, x, rows, 2);
    }
    result = executed(options, NULL, CB_OK);
    ASSERT_CLOSE(cb_node_real(cb_result_tree(result), "stats/test_loss"), 2.5, 1e-14);
    cb_result_destroy(&result);
}
END_TEST

START_TEST(a_study_of_the_callers_shard_gives_every_rank_its_plan) {
    char folder[] = "study-XXXXXX";
    ck_assert(world->rank != 0 || mkdtemp(folder) != NULL);
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, world->comm);
    cb_options *options = on_shard("study", 0);
    cb_options_set(options, "output", folder);
    cb_options_set(options, "sbatch", cb_phrase_of("%s/job", folder).text);
    assert_refused(options, "a program's memory");
    ck_assert_int_ne(access(cb_phrase_of("%s/sweep.h5", folder).text, F_OK), 0);

    options = on_shard("study", 0);
    cb_options_set(options, "output", folder);
    cb_options_set(options, "batch", "3");
    cb_options_set(options, "ranks", "1");
    cb_result *result = executed(options, NULL, CB_OK);
    ck_assert_int_eq(cb_node_int(cb_result_tree(result), "plan/batch"), 3);
    ASSERT_CLOSE(cb_node_reals(cb_result_tree(result), "stats/solution")[1], 4.0, 1e-13);
    ck_assert_ptr_null(cb_result_unsaved_tree(result));
    cb_result_destroy(&result);

    const char *const names[] = {"sweep.h5", "scale.h5", "plan.h5", ""};
    for (size_t i = 0; world->rank == 0 && i < CB_LENGTH(names); i++) {
        ck_assert_int_eq(remove(cb_phrase_of("%s/%s", folder, names[i]).text), 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, held_out_arrays_score_the_solution, 0, KINDS);
    tcase_add_loop_test(tests, every_kind_of_shard_is_preprocessed_and_solved, 0, KINDS);
    tcase_add_test(tests, a_path_finds_its_value_or_nothing);
    tcase_add_loop_test(tests, groups_and_scale_take_the_callers_shard, 0, KINDS);
    tcase_add_test(tests, a_study_of_the_callers_shard_gives_every_rank_its_plan);
    tcase_add_test(tests, a_failure_on_one_rank_is_kept_and_reaches_all);
    tcase_add_test(tests, a_listener_hears_and_stops_and_the_command_resumes);
}

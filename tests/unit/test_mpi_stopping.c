/* USR1 in each phase of a command: the phase ends at once, and the command resumes. */
#include "suite.h"

#include "base/collective.h"

#include <critbatch/critbatch.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t is_signalled;

static void note_signal(int number) {
    is_signalled = number == SIGUSR1;
}

typedef struct watch {
    const char *task;
    int later_reports; /* after the signal */
} watch;

static void signal_in_task(void *user, const char *task, double done) {
    watch *w = user;
    w->later_reports += is_signalled;
    if (!is_signalled && strcmp(task, w->task) == 0 && !(done > 1)) {
        signal(SIGUSR1, note_signal);
        raise(SIGUSR1);
    }
}

typedef struct command {
    const char *name;
    const char *source;
    const char *option[2];
} command;

/* Gives the last loss of the first run. */
static cb_status run(const command *c, const char *archive, const char *task, double *loss) {
    cb_options *options = NULL;
    cb_options_create(c->name, &options);
    cb_options_set_sources(options, &c->source, 1);
    const char *const settings[][2] = {{"center", NULL},   {"normalize-rows", NULL},
                                       {"batch", "2"},     {c->option[0], c->option[1]},
                                       {"repeats", "1"},   {"resume", NULL},
                                       {"output", archive}};
    for (size_t i = 0; i < CB_LENGTH(settings); i++) {
        ck_assert_int_eq(cb_options_set(options, settings[i][0], settings[i][1]), CB_OK);
    }
    is_signalled = 0;
    watch w = {task, 0};
    const cb_listener listener = {&w, .progress = signal_in_task, .stop_signal = &is_signalled};
    cb_result *result = NULL;
    const cb_status status =
        cb_execute(world->comm, options, world->rank == 0 ? &listener : NULL, &result);
    ck_assert_msg(w.later_reports <= 1, "%d reports after a signal in %s", w.later_reports, task);
    if (status == CB_OK) {
        const cb_node *curve = cb_node_find(cb_result_tree(result), "runs/0/loss");
        *loss = cb_node_reals(curve, "")[cb_node_count(curve, "") - 1];
    }
    cb_result_destroy(&result);
    cb_options_destroy(&options);
    return status;
}

static void remove_file(const char *path) {
    cb_any(world, false); /* once no rank needs it */
    if (world->rank == 0) {
        remove(path);
    }
    cb_any(world, false);
}

static void name_file(char *path, size_t size, const char *ending) {
    snprintf(path, size, "test_mpi_stopping.%d.%s", (int)getpid(), ending);
    cb_broadcast(world, path, size);
}

static void stop_and_resume(command c, const char *const *tasks, size_t count) {
    char archive[64] = "";
    name_file(archive, sizeof archive, "h5");
    double unbroken = 0;
    double resumed = -1;
    ck_assert_int_eq(run(&c, archive, "", &unbroken), CB_OK);
    remove_file(archive);
    for (size_t i = 0; i < count; i++) {
        ck_assert_msg(run(&c, archive, tasks[i], NULL) == CB_STOPPED, "no stop in %s", tasks[i]);
    }
    ck_assert_int_eq(run(&c, archive, "", &resumed), CB_OK);
    ck_assert_double_eq(resumed, unbroken);
    remove_file(archive);
}

START_TEST(generating_preprocessing_and_the_wide_stats_stop) {
    static const char *const tasks[] = {"generating",
                                        "taking the checksum",
                                        "finding the means",
                                        "preprocessing",
                                        "measuring the rows",
                                        "normalizing the rows",
                                        "checking the columns",
                                        "finding the largest eigenvalue",
                                        "estimating tr H^2",
                                        "measuring the columns",
                                        "solving",
                                        "forming the Gram matrix",
                                        "factoring the Gram matrix",
                                        "refining the solution"};
    stop_and_resume(
        (command){"run", "gaussian:rows=140,columns=4100,decay=4,noise=0.1", {"steps", "2"}}, tasks,
        CB_LENGTH(tasks));
}
END_TEST

START_TEST(reading_text_stops) {
    static const char *const tasks[] = {"counting the rows", "reading"};
    char path[64] = "";
    name_file(path, sizeof path, "svm");
    if (world->rank == 0) {
        FILE *file = fopen(path, "w");
        for (int i = 0; i < 150000; i++) {
            fprintf(file, "%d 1:%d 2:%d 3:0.25\n", i % 5, i % 7, i % 11);
        }
        fclose(file);
    }
    stop_and_resume((command){"run", path, {"steps", "2"}}, tasks, CB_LENGTH(tasks));
    remove_file(path);
}
END_TEST

START_TEST(the_narrow_stats_the_predictor_and_a_sweep_stop) {
    static const char *const tasks[] = {
        "forming H", "finding the eigenvalues",      "measuring the radius",
        "solving",   "measuring the gradient noise", "building the predictor's model",
        "sweeping"};
    const command sweep = {
        "sweep", "gaussian:rows=600,columns=20,decay=1,noise=0.1", {"target", "0.05"}};
    stop_and_resume(sweep, tasks, CB_LENGTH(tasks));
}
END_TEST

START_TEST(the_estimate_and_a_race_stop) {
    static const char *const tasks[] = {"estimating the spectrum", "sweeping"};
    const command sweep = {"sweep", "gaussian:rows=12,columns=4100,decay=1", {"target", "0.3"}};
    stop_and_resume(sweep, tasks, CB_LENGTH(tasks));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_narrow_stats_the_predictor_and_a_sweep_stop);
    tcase_add_test(tests, the_estimate_and_a_race_stop);
    tcase_add_test(tests, generating_preprocessing_and_the_wide_stats_stop);
    tcase_add_test(tests, reading_text_stops);
}

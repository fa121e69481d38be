/* How the stats and the building of the predictor's models report their progress, and stop. */
#include "suite.h"

#include "base/collective.h"
#include "methods/update_rule.h"
#include "theory/predictor.h"
#include "theory/tiles.h"

#include <string.h>

static const char *const SOURCE = "gaussian:rows=900,columns=10,decay=1,noise=0.1";

typedef struct watcher {
    int reports;
    int signal_at; /* this report */
    volatile sig_atomic_t signal;
    double built; /* the share of SGD's model */
} watcher;

static void watch(void *user, const char *task, double done) {
    watcher *w = user;
    if (w->reports++ == w->signal_at) {
        w->signal = 1;
    }
    if (strcmp(task, "building the predictor's model") == 0) {
        ck_assert(done >= w->built - 1e-12 && done <= 1);
        w->built = done;
    }
}

static cb_status predict(const cb_system *system, watcher *w) {
    world->journal->listener =
        (cb_listener){.user = w, .progress = watch, .stop_signal = &w->signal};
    cb_stats stats = {0};
    cb_predictor *predictor = NULL;
    cb_limit limit = {.batch = 4, .beta = 0.9};
    cb_status status = cb_stats_compute(world, system, &stats);
    if (status == CB_OK) {
        status =
            cb_predictor_create(world, system, &stats, CB_SAMPLING_IID, NULL, NULL, &predictor);
    }
    if (status == CB_OK) {
        status =
            cb_predict_alpha_max(predictor, &(cb_method){.rule = &cb_momentum_rule}, &limit, 1);
    }
    cb_predictor_free(&predictor);
    cb_stats_free(&stats);
    world->journal->listener = (cb_listener){0};
    return status;
}

START_TEST(a_signal_to_one_rank_at_any_report_stops_all) {
    const char *source = SOURCE;
    cb_system system = {0};
    ASSERT_OK(cb_system_load(world, &(cb_data_options){.sources = {&source, 1}}, &system));
    watcher whole = {.signal_at = -1};
    ASSERT_OK(predict(&system, &whole));
    ck_assert(whole.built > 0);
    const int last = world->ranks - 1;
    cb_broadcast_from(world, last, &whole.reports, sizeof whole.reports);
    /* Each try is many collective calls, which are slow where ranks share a core. */
    for (int at = 0; at < whole.reports; at += world->ranks == 1 ? 1 : 23) {
        watcher w = {.signal_at = world->rank == last ? at : -1};
        ck_assert_int_eq(predict(&system, &w), CB_STOPPED);
        ck_assert(world->rank != last || w.reports <= at + 2);
    }
    cb_system_free(&system);
}
END_TEST

START_TEST(tiles_cover_unequal_shards_and_end_on_another_ranks_signal) {
    volatile sig_atomic_t signal = 0;
    world->journal->listener.stop_signal = &signal;
    const size_t count = world->rank == 1 ? 0 : 1003 + 500 * (size_t)world->rank;
    for (int stops = 0; stops <= 1; stops++) {
        size_t seen = 0;
        for (cb_tiles tiles = cb_tiles_of(world, count, 10, 2e11 * world->ranks);
             cb_next_tile(&tiles);) {
            ck_assert_uint_eq(tiles.first, seen);
            seen += tiles.rows;
            signal = stops && world->rank == 0 && seen >= 100;
        }
        ck_assert(stops ? seen <= count / 5 : seen == count);
    }
    world->journal->listener.stop_signal = NULL;
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_signal_to_one_rank_at_any_report_stops_all);
    tcase_add_test(tests, tiles_cover_unequal_shards_and_end_on_another_ranks_signal);
}

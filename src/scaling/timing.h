/* Times the real step, and the two parts of it that the cost model needs apart. */
#ifndef CB_SCALING_TIMING_H
#define CB_SCALING_TIMING_H

#include "options/options.h"
#include "scaling/cost_model.h"
#include "sgd/block.h"

/* A system, sharded over some of the ranks and ready to step. */
typedef struct cb_testbed {
    cb_context *context;
    const cb_options *options;
    cb_system system;
    cb_stats stats;
    cb_engine *engine;
} cb_testbed;

typedef struct cb_timing {
    cb_step_cost median;
    double low_seconds; /* the quartiles of the samples */
    double high_seconds;
} cb_timing;

enum {
    CB_TIMED_TOGETHER = 8
};

typedef struct cb_timing_group {
    size_t count;
    int64_t batches[CB_TIMED_TOGETHER];
    cb_timing timings[CB_TIMED_TOGETHER];
} cb_timing_group;

/* Collective over `all`. `context` has the ranks that take part, and is NULL on the others. The
 * testbed must not move, and must be closed even after a failure. */
cb_status cb_testbed_open(cb_context *all, cb_context *context, const cb_options *options,
                          const cb_kernel *kernel, cb_testbed *testbed);

/* Local. Harmless on a zeroed testbed. */
void cb_testbed_close(cb_testbed *testbed);

/* Collective. Times the first of the group's batches and as many more as take about a second in
 * all, and lowers `count` to their number. Each gets --repeats samples of at most `most_rounds`
 * rounds of the method. The batches take turns, so that a slow moment spoils a sample of each, not
 * all of one. */
cb_status cb_time_steps(cb_testbed *testbed, const cb_method *method, int64_t most_rounds,
                        cb_timing_group *group);

/* Collective. The seconds of an allreduce of `count` numbers, from samples of at most `most_calls`;
 * NAN on a single rank. */
cb_status cb_time_allreduce(cb_context *context, size_t count, int64_t most_calls, double *seconds);

/* Local. The seconds that a rank spends for each row of a batch, however few of them are its own.
 */
double cb_time_sampler(cb_sampling sampling);

#endif

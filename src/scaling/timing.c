#include "scaling/timing.h"

#include "base/collective.h"
#include "options/conflicts.h"
#include "sgd/sampler.h"
#include "theory/preconditioner.h"

#include <math.h>
#include <stdlib.h>

static const double SAMPLE_SECONDS = 0.012;
static const double GROUP_SECONDS = 0.8;

enum {
    SHORT_SAMPLES = 9 /* of the latency and of the sampler */
};

cb_status cb_testbed_open(cb_context *all, cb_context *context, const cb_options *options,
                          const cb_kernel *kernel, cb_testbed *testbed) {
    *testbed = (cb_testbed){.context = context, .options = options};
    CB_TRY(cb_system_load_part(all, context, &options->data, &testbed->system));
    if (context == NULL) {
        return CB_OK;
    }
    CB_TRY(cb_check_batches_fit(context, options, testbed->system.rows));
    CB_TRY(cb_stats_norms_only(context, &testbed->system, &testbed->stats));
    for (size_t i = 0; i < options->methods.count; i++) {
        CB_TRY(
            cb_preconditioner_check(context, &testbed->system, NULL, &options->methods.items[i]));
    }
    return cb_engine_create(context, &testbed->system, &testbed->stats, options->sampling, kernel,
                            &testbed->engine);
}

void cb_testbed_close(cb_testbed *testbed) {
    cb_engine_free(&testbed->engine);
    cb_stats_free(&testbed->stats);
    cb_system_free(&testbed->system);
}

static int by_value(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

static double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, by_value);
    const double place = share * (double)(count - 1);
    const double below = values[(size_t)floor(place)];
    return below + (place - floor(place)) * (values[(size_t)ceil(place)] - below);
}

static void average_over_ranks(const cb_context *context, double *values, size_t count) {
    cb_sum(context, values, count);
    for (size_t i = 0; i < count; i++) {
        values[i] /= context->ranks;
    }
}

static bool never(void *user, int64_t step) {
    (void)user;
    (void)step;
    return false;
}

/* This rank's seconds a step. The block listens for a pause, as it does in a real run. */
static double time_steps(cb_block *block, int64_t steps) {
    const cb_pause pause = {.wanted = never};
    const double start = cb_clock();
    cb_block_advance(block, cb_block_step(block) + steps, &pause);
    return (cb_clock() - start) / (double)steps;
}

/* One batch that is being timed. */
typedef struct timed_batch {
    cb_block *block;
    int64_t round; /* the steps from one allreduce to the next */
    int64_t steps; /* in a sample: whole rounds */
    double sample_seconds;
    double *samples;
    cb_step_times times; /* over all samples */
} timed_batch;

/* Collective. Warms up, and finds the steps that fill a sample. */
static void calibrate(const cb_context *context, timed_batch *batch, int64_t most_rounds) {
    for (int64_t rounds = 1;; rounds *= 4) {
        double seconds = time_steps(batch->block, rounds * batch->round) * (double)batch->round;
        cb_allreduce(context, &seconds, 1, MPI_DOUBLE, MPI_MAX);
        const double wanted = fmin(ceil(SAMPLE_SECONDS / seconds), (double)most_rounds);
        if (wanted <= 4 * (double)rounds) {
            batch->steps = (int64_t)wanted * batch->round;
            batch->sample_seconds = wanted * seconds;
            return;
        }
    }
}

/* Collective. */
static void take_sample(timed_batch *batch, size_t index) {
    if (batch->steps > batch->round) {
        time_steps(batch->block, batch->round); /* brings the ranks into the rhythm of this batch */
    }
    cb_block_take_times(batch->block);
    batch->samples[index] = time_steps(batch->block, batch->steps);
    const cb_step_times times = cb_block_take_times(batch->block);
    batch->times.compute_seconds += times.compute_seconds;
    batch->times.allreduce_seconds += times.allreduce_seconds;
}

/* Collective. Splits a step of `seconds`. What is not computing is spent in the allreduce. Further
 * steps, with a barrier before it, tell how much of that is communication; the rest is waiting. So
 * the barrier's own cost enters no figure. */
static cb_step_cost split_step(const cb_context *context, const timed_batch *batch,
                               double seconds) {
    if (context->ranks == 1) {
        return (cb_step_cost){.compute_seconds = seconds};
    }
    cb_block_time_waiting(batch->block, true);
    time_steps(batch->block, batch->steps);
    double times[] = {batch->times.compute_seconds, batch->times.allreduce_seconds,
                      cb_block_take_times(batch->block).allreduce_seconds / (double)batch->steps};
    average_over_ranks(context, times, CB_LENGTH(times));

    const double compute = seconds * fmin(1, times[0] / (times[0] + times[1]));
    const double allreduce = fmin(times[2], seconds - compute);
    return (cb_step_cost){compute, seconds - compute - allreduce, allreduce};
}

/* A method as it is timed. */
typedef struct timed_method {
    cb_method method;
    cb_preconditioner preconditioner;
} timed_method;

/* The batch is held still. A true preconditioner needs the spectrum, so one of the same size that
 * changes nothing stands in for it. */
static void take_method(const cb_system *system, const cb_method *method, cb_pool *pool,
                        timed_method *timed) {
    *timed = (timed_method){.method = *method};
    if (method->grow > 0) {
        timed->method.grow = 0;
        timed->method.every = 0;
    }
    const size_t count =
        method->power > 0 ? cb_smaller(system->columns, (size_t)system->rows) : (size_t)method->top;
    double *directions = CB_TAKE(pool, double, count * system->columns);
    double *factors = CB_TAKE(pool, double, count);
    for (size_t i = 0; !pool->failed && i < count * system->columns; i++) {
        directions[i] = 1 / (double)system->columns;
        factors[i / system->columns] = 1;
    }
    timed->preconditioner =
        (cb_preconditioner){.count = count, .directions = directions, .factors = factors};
}

static cb_status create_block(const cb_testbed *testbed, const timed_method *timed, int64_t batch,
                              cb_block **block) {
    /* The arithmetic is that of any step size, but the iterate hardly moves: it neither overflows
     * nor decays into denormal numbers, which are slow. */
    const double alpha = 1e-10 / testbed->stats.max_norm2;
    const double beta = timed->method.rule->parameters > 0 ? 0.9 : 0;
    const cb_block_shape shape = {
        .method = &timed->method,
        .preconditioner = timed->preconditioner.count > 0 ? &timed->preconditioner : NULL,
        .length = INT64_C(1) << 50,
        .batch = batch,
        .alphas = &alpha,
        .betas = &beta,
        .alpha_count = 1,
        .seed = (uint64_t)testbed->options->seed,
        .first_repeat = batch, /* rows that no other has just cached */
        .repeats = 1};
    return cb_block_create(testbed->engine, &shape, block);
}

static cb_status time_in_turns(cb_testbed *testbed, const timed_method *method, int64_t most_rounds,
                               timed_batch *timed, cb_timing_group *group) {
    const cb_context *context = testbed->context;
    const size_t turns = (size_t)testbed->options->repeats;
    size_t count = 0;
    for (double seconds = 0; count < group->count && seconds < GROUP_SECONDS; count++) {
        CB_TRY(create_block(testbed, method, group->batches[count], &timed[count].block));
        calibrate(context, &timed[count], most_rounds);
        seconds += (double)turns * timed[count].sample_seconds;
    }
    group->count = count;
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t i = 0; i < count; i++) {
            take_sample(&timed[i], turn);
        }
    }
    for (size_t i = 0; i < count; i++) {
        double *samples = timed[i].samples;
        average_over_ranks(context, samples, turns);
        group->timings[i] = (cb_timing){
            .median = split_step(context, &timed[i], quantile(samples, turns, 0.5)),
            .low_seconds = quantile(samples, turns, 0.25),
            .high_seconds = quantile(samples, turns, 0.75),
        };
    }
    return CB_OK;
}

cb_status cb_time_steps(cb_testbed *testbed, const cb_method *method, int64_t most_rounds,
                        cb_timing_group *group) {
    cb_pool pool = {0};
    timed_batch timed[CB_TIMED_TOGETHER] = {0};
    for (size_t i = 0; i < group->count; i++) {
        timed[i].samples = CB_TAKE(&pool, double, testbed->options->repeats);
        timed[i].round = cb_round_steps(method);
    }
    timed_method stand_in;
    take_method(&testbed->system, method, &pool, &stand_in);
    cb_status status = cb_pool_agree(testbed->context, &pool, "the timings");
    if (status == CB_OK) {
        status = time_in_turns(testbed, &stand_in, most_rounds, timed, group);
    }
    for (size_t i = 0; i < CB_LENGTH(timed); i++) {
        cb_block_free(&timed[i].block);
    }
    cb_pool_release(&pool);
    return status;
}

cb_status cb_time_allreduce(cb_context *context, size_t count, int64_t most_calls,
                            double *seconds) {
    *seconds = NAN;
    if (context->ranks == 1) {
        return CB_OK;
    }
    cb_pool pool = {0};
    double *zeros = CB_TAKE(&pool, double, count);
    const cb_status status = cb_pool_agree(context, &pool, "a message to time");
    const int64_t calls = (int64_t)fmin((double)most_calls, fmin(100, ceil(1e5 / (double)count)));
    double samples[SHORT_SAMPLES];
    for (size_t i = 0; status == CB_OK && i < SHORT_SAMPLES; i++) {
        const double start = cb_clock();
        for (int64_t call = 0; call < calls; call++) {
            cb_sum(context, zeros, count);
        }
        samples[i] = (cb_clock() - start) / (double)calls;
    }
    if (status == CB_OK) {
        average_over_ranks(context, samples, SHORT_SAMPLES);
        *seconds = quantile(samples, SHORT_SAMPLES, 0.5);
    }
    cb_pool_release(&pool);
    return status;
}

double cb_time_sampler(cb_sampling sampling) {
    enum {
        BATCH = 1 << 20
    };
    if (sampling == CB_SAMPLING_SHUFFLE) {
        return 0; /* a rank looks only at its own rows */
    }
    /* One row of so many that it is hardly ever drawn. */
    const int64_t rows = INT64_C(1) << 39;
    const cb_sampler sampler =
        cb_sampler_uniform(rows, rows / 3, 1, sampling == CB_SAMPLING_STRATIFIED);
    double samples[SHORT_SAMPLES];
    for (int step = 0; step < SHORT_SAMPLES; step++) {
        size_t drawn[CB_DRAW_LEAF];
        cb_draw draw;
        const double start = cb_clock();
        cb_draw_begin(&draw, &sampler, 0, step, BATCH);
        while (!cb_draw_is_done(&draw)) {
            cb_draw_rows(&draw, drawn, CB_LENGTH(drawn));
        }
        samples[step] = (cb_clock() - start) / BATCH;
    }
    return quantile(samples, SHORT_SAMPLES, 0.5);
}

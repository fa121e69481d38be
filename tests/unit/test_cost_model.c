/* The cost model, its fit and the plan's choices, on made-up timings whose answers are known. */
#include "suite.h"

#include "base/random.h"
#include "scaling/cost_model.h"
#include "scaling/placement.h"
#include "scaling/planner.h"
#include "scaling/scale_summary.h"

#include <string.h>

typedef struct machine {
    int64_t cores;
    double fixed, row, crowding, sampler;
    double node_latency, node_bandwidth, latency, bandwidth;
    double fetch;
} machine;

enum {
    ROWS = 8192,
    COLUMNS = 500
};

static const machine CLUSTER = {4, 1e-7, 2e-7, 1e-8, 1e-10, 4e-7, 4e9, 2e-5, 1e9, 3e-7};
static const cb_plan_options DEFAULTS = {.min_efficiency = 0.5, .latency = NAN};

static double uniform(uint64_t stream, uint64_t index) {
    return cb_uniform(cb_philox(7, stream, index).low);
}

static cb_placement packed(const machine *on, int64_t ranks) {
    const int64_t neighbours = ranks < on->cores ? ranks : on->cores;
    return (cb_placement){ranks, ranks / neighbours, neighbours};
}

static double true_allreduce(const machine *on, int64_t ranks, double bytes) {
    const cb_placement at = packed(on, ranks);
    const double neighbours = (double)at.ranks_per_node;
    return log2(neighbours) * (on->node_latency + bytes / on->node_bandwidth) +
           log2((double)at.nodes) * (on->latency + neighbours * bytes / on->bandwidth);
}

/* Under stratified sampling, on a power of two of ranks. */
static double true_step(const machine *on, int64_t ranks, int64_t batch) {
    const double fetch = on->fetch + on->crowding * (double)(packed(on, ranks).ranks_per_node - 1);
    const double row = on->row + (batch > ROWS ? fetch * ROWS / (double)batch : fetch);
    return on->fixed + row * ceil((double)batch / (double)ranks) + on->sampler * (double)batch +
           true_allreduce(on, ranks, 8 * COLUMNS);
}

static cb_node *timed(const machine *on, int64_t most_ranks, double noise) {
    cb_node *result = cb_tree_new(CB_OBJECT);
    cb_put_text(cb_put_object(result, "options"), "sampling", "stratified");
    cb_node *data = cb_put_object(result, "data");
    cb_put_int(data, "rows", ROWS);
    cb_put_int(data, "columns", COLUMNS);
    cb_put_int(data, "outputs", 1);
    cb_put_real(data, "bytes", 8e6 * COLUMNS);
    cb_put_real(cb_put_object(result, "stats"), "b_c", 16.2);
    cb_node *scale = cb_put_object(result, "scale");
    cb_put_real(scale, "sampler_seconds", on->sampler);
    cb_node *layouts = cb_put_list(scale, "layouts");
    cb_node *points = cb_put_list(scale, "points");
    for (int64_t ranks = 1; ranks <= most_ranks; ranks *= 2) {
        cb_node *layout = cb_append(layouts);
        cb_put_placement(layout, packed(on, ranks));
        cb_put_real(layout, "latency_seconds", true_allreduce(on, ranks, 8));
        cb_put_real(layout, "load_seconds", 8.0 / (double)ranks);
        for (int64_t batch = 1; batch <= 65536; batch *= 2) {
            const double factor = 1 + noise * (2 * uniform((uint64_t)ranks, (uint64_t)batch) - 1);
            cb_node *point = cb_append(points);
            cb_put_placement(point, packed(on, ranks));
            cb_put_int(point, "batch", batch);
            cb_put_real(point, "step_seconds", factor * true_step(on, ranks, batch));
        }
    }
    return result;
}

/* Plans for steps = steps_min (1 + knee / batch) at doublings up to 2^20. */
static const cb_node *planned(cb_node *result, const cb_plan_options *options, double steps_min,
                              double knee) {
    cb_node *sweep = cb_append(cb_put_list(result, "sweeps"));
    cb_put_real(sweep, "target", 0.01);
    cb_put_text(sweep, "metric", "loss");
    cb_put_real(sweep, "b_knee", knee);
    cb_node *points = cb_put_list(sweep, "points");
    for (int64_t batch = 1; batch <= 1 << 20; batch *= 2) {
        cb_node *point = cb_append(points);
        cb_put_int(point, "batch", batch);
        cb_put_real(point, "alpha", (double)batch / ((double)batch + knee));
        cb_put_text(point, "outcome", "reached");
        cb_put_real(point, "steps", steps_min * (1 + knee / (double)batch));
    }
    cb_pool pool = {0};
    cb_sweeps sweeps;
    ASSERT_OK(cb_load_sweeps(world, cb_get(result, "sweeps"), &pool, &sweeps));
    ASSERT_OK(cb_make_plan(world, options, sweeps, result));
    cb_pool_release(&pool);
    return cb_get(result, "plan");
}

static double simulated_largest_share(int batch, int ranks) {
    const int trials = 2000000 / (batch + ranks) < 4000 ? 2000000 / (batch + ranks) : 4000;
    double sum = 0;
    for (int trial = 0; trial < trials; trial++) {
        int counts[256] = {0};
        int largest = 0;
        for (int row = 0; row < batch; row++) {
            const int count = ++counts[(int)(ranks * uniform((uint64_t)trial, (uint64_t)row))];
            largest = count > largest ? count : largest;
        }
        sum += largest;
    }
    return sum / trials;
}

START_TEST(the_largest_share_is_that_of_balls_in_bins) {
    const int ranks[] = {2, 3, 16, 256};
    const int batches[] = {1, 2, 8, 100, 5000};
    for (size_t i = 0; i < CB_LENGTH(ranks); i++) {
        for (size_t j = 0; j < CB_LENGTH(batches); j++) {
            const double expected = simulated_largest_share(batches[j], ranks[i]);
            ASSERT_CLOSE(cb_largest_share(CB_SAMPLING_IID, batches[j], ranks[i]), expected,
                         batches[j] < 100 ? 0.11 : 0.015);
        }
    }
    /* On two ranks the excess is half the mean distance of a random walk. */
    ASSERT_CLOSE(cb_largest_share(CB_SAMPLING_IID, 1000000000, 2) - 5e8, sqrt(1e9 / (2 * M_PI)),
                 1e-3);
    ASSERT_CLOSE(cb_largest_share(CB_SAMPLING_IID, 77, 1), 77.0, 0);
    ASSERT_CLOSE(cb_largest_share(CB_SAMPLING_STRATIFIED, 77, 8), 10.0, 0);
}
END_TEST

START_TEST(exact_timings_give_back_every_term) {
    cb_node *result = timed(&CLUSTER, 32, 0);
    cb_summarize_scale(result, CB_ALLREDUCE_FORMS);
    const cb_node *model = cb_get(cb_get(result, "scale"), "model");
    ASSERT_CLOSE(cb_get_real(model, "fixed_seconds"), CLUSTER.fixed, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "row_seconds"), CLUSTER.row, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "fetch_seconds"), CLUSTER.fetch, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "crowding_seconds"), CLUSTER.crowding, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "node_latency"), CLUSTER.node_latency, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "node_bandwidth"), CLUSTER.node_bandwidth, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "network_latency"), CLUSTER.latency, 1e-8);
    ASSERT_CLOSE(cb_get_real(model, "network_bandwidth"), CLUSTER.bandwidth, 1e-8);
    ck_assert_double_lt(cb_get_real(model, "worst_misfit"), 1e-8);
    cb_tree_free(&result);
}
END_TEST

START_TEST(noisy_timings_of_any_machine_extrapolate) {
    for (uint64_t trial = 0; trial < 20; trial++) {
        machine on = CLUSTER;
        double *figures[] = {&on.fixed,          &on.row,     &on.crowding, &on.node_latency,
                             &on.node_bandwidth, &on.latency, &on.bandwidth};
        for (size_t i = 0; i < CB_LENGTH(figures); i++) {
            *figures[i] *= pow(100, uniform(1000 + trial, i) - 0.5);
        }
        cb_node *result = timed(&on, 32, 0.1);
        cb_summarize_scale(result, CB_ALLREDUCE_FORMS);
        /* The noise is uniform within 10%. */
        ASSERT_CLOSE(cb_get_real(cb_get(cb_get(result, "scale"), "model"), "misfit"), 0.1 / sqrt(3),
                     0.2);
        const cb_cost_model model = cb_fit_cost_model(result, CB_ALLREDUCE_FORMS);
        for (int64_t batch = 1; batch < 1 << 22; batch *= 8) {
            ASSERT_CLOSE(
                cb_step_seconds(cb_model_step(&model, (cb_step_case){cb_step_work_of(&cb_plain_sgd),
                                                                     packed(&on, 4096), batch})),
                true_step(&on, 4096, batch), 0.1);
        }
        cb_tree_free(&result);
    }
}
END_TEST

START_TEST(superlinear_timings_make_no_term_negative) {
    machine on = CLUSTER;
    on.crowding = -on.row / 8;
    cb_node *result = timed(&on, 4, 0);
    const cb_cost_model model = cb_fit_cost_model(result, CB_ALLREDUCE_FORMS);
    for (int term = 0; term < CB_COST_TERMS; term++) {
        ck_assert_double_ge(model.seconds[term], 0);
    }
    ck_assert(model.node_measured && !model.network_measured);

    /* The model cannot follow these timings, but a plan on their ranks does. */
    const cb_node *plan = planned(result, &DEFAULTS, 1000, 1e4);
    ck_assert_int_eq(cb_get_int(plan, "ranks"), 4);
    ASSERT_CLOSE(cb_get_real(plan, "step_seconds"), true_step(&on, 4, cb_get_int(plan, "batch")),
                 1e-12);
    cb_tree_free(&result);
}
END_TEST

/* With a step of ℓ + c·b/P the best batch is √(b_knee·P·ℓ/c), and it takes
 * steps_min·(√ℓ + √(c·b_knee/P))². Here ℓ/c = 64 and b_knee = 1024. */
static const machine IDEAL = {1, 64e-6, 1e-6, 0, 0, 0, INFINITY, 0, INFINITY, 0};

static double ideal_seconds(double ranks) {
    return 1e6 * pow(sqrt(64e-6) + sqrt(1024e-6 / ranks), 2);
}

START_TEST(the_choices_meet_the_closed_form) {
    cb_node *result = timed(&IDEAL, 4, 0);
    cb_plan_options options = DEFAULTS;
    options.max_ranks = 1024;
    const cb_node *plan = planned(result, &options, 1e6, 1024);
    ck_assert_uint_eq(cb_count(cb_get(plan, "choices")), 11);
    for (size_t power = 0; power <= 10; power += 2) {
        const cb_node *choice = cb_item(cb_get(plan, "choices"), power);
        const double ranks = ldexp(1, (int)power);
        ASSERT_CLOSE(cb_get_real(choice, "batch"), sqrt(1024 * ranks * 64), 0);
        ASSERT_CLOSE(cb_get_real(choice, "seconds"), ideal_seconds(ranks), 1e-6);
        ASSERT_CLOSE(cb_get_real(choice, "efficiency"),
                     ideal_seconds(1) / ideal_seconds(ranks) / ranks, 1e-6);
        ASSERT_CLOSE(cb_get_real(choice, "core_hours"), ranks * ideal_seconds(ranks) / 3600, 1e-6);
        ASSERT_CLOSE(cb_get_real(choice, "setup_seconds"), 8 / fmin(ranks, 4), 0);
        ck_assert(cb_get_bool(choice, "extrapolated") == (ranks > 4));
    }
    ASSERT_CLOSE(cb_get_real(plan, "ranks_b_knee"), 16.0, 1e-6);
    ASSERT_CLOSE(cb_get_real(plan, "ranks_b_c"), 16.2 / 64, 1e-6);

    /* 8 ranks have an efficiency of 0.52, and 16 of 0.39. */
    ck_assert_int_eq(cb_get_int(plan, "ranks"), 8);
    ASSERT_CLOSE(cb_get_real(cb_get(plan, "at_b_c"), "seconds"), 65e6 * (64e-6 + 2e-6), 1e-6);
    ck_assert_ptr_nonnull(strstr(cb_get_text(plan, "recommendation"), "Use 8 ranks on 8 nodes"));
    ck_assert_ptr_nonnull(strstr(cb_get_text(plan, "recommendation"), "extrapolated"));
    cb_tree_free(&result);
}
END_TEST

START_TEST(a_deadline_takes_the_cheapest_that_meets_it_with_its_setup) {
    /* 16 ranks take 256 s, and 2 s more to load. */
    const double deadlines[] = {1e5, 258.5, 257.5, 10};
    const int64_t expected[] = {1, 16, 32, 64};
    for (size_t i = 0; i < CB_LENGTH(deadlines); i++) {
        cb_node *result = timed(&IDEAL, 4, 0);
        cb_plan_options options = DEFAULTS;
        options.max_ranks = 64;
        options.deadline = deadlines[i];
        const cb_node *plan = planned(result, &options, 1e6, 1024);
        ck_assert_int_eq(cb_get_int(plan, "ranks"), expected[i]);
        ck_assert(cb_get_bool(plan, "deadline_met") == (deadlines[i] > 10));
        cb_tree_free(&result);
    }
}
END_TEST

START_TEST(slurm_gets_twice_the_time_and_four_minutes) {
    cb_node *result = timed(&IDEAL, 1, 0);
    const cb_node *plan = planned(result, &DEFAULTS, 1e8, 1024); /* 160,000 s, and 8 to load */
    ck_assert_str_eq(cb_get_text(cb_get(plan, "slurm"), "time"), "3-16:58:00");
    ck_assert_double_gt(cb_get_real(plan, "memory_per_rank"), 4e9);
    ck_assert_ptr_nonnull(strstr(cb_get_text(plan, "recommendation"), "Use one rank,"));
    cb_tree_free(&result);
}
END_TEST

START_TEST(a_given_network_stands_in_for_the_timed_one) {
    machine other = CLUSTER;
    other.latency = 1e-6;
    other.bandwidth = 2e10;
    const int64_t timed_ranks[] = {4, 32};
    for (size_t i = 0; i < CB_LENGTH(timed_ranks); i++) {
        cb_node *result = timed(&CLUSTER, timed_ranks[i], 0);
        const cb_plan_options options = {
            .max_ranks = 256, .latency = other.latency, .bandwidth = other.bandwidth};
        const cb_node *choices = cb_get(planned(result, &options, 1e4, 1e5), "choices");
        ck_assert_uint_eq(cb_count(choices), 9);
        for (size_t j = 0; j < cb_count(choices); j++) {
            const cb_node *choice = cb_item(choices, j);
            const int64_t ranks = cb_get_int(choice, "ranks");
            ASSERT_CLOSE(cb_get_real(choice, "step_seconds"),
                         true_step(&other, ranks, cb_get_int(choice, "batch")), 1e-8);
            ck_assert(cb_get_bool(choice, "extrapolated") == (ranks > 4));
        }
        cb_tree_free(&result);
    }
}
END_TEST

/* Adds the timings of a method whose step is `step(compute, allreduce)` of the plain one's. */
static void add_method(cb_node *result, const char *label, double (*step)(double, double)) {
    cb_node *points = cb_get(cb_get(result, "scale"), "points");
    for (int64_t ranks = 1; ranks <= 32; ranks *= 2) {
        for (int64_t batch = 32; batch <= 65536; batch *= 2) {
            const double allreduce = true_allreduce(&CLUSTER, ranks, 8 * COLUMNS);
            cb_node *point = cb_append(points);
            cb_put_text(point, "method", label);
            cb_put_placement(point, packed(&CLUSTER, ranks));
            cb_put_int(point, "batch", batch);
            cb_put_real(point, "step_seconds",
                        step(true_step(&CLUSTER, ranks, batch) - allreduce, allreduce));
        }
    }
}

static double with_update(double compute, double allreduce) {
    return compute + 3e-6 + allreduce;
}

static double with_overlap(double compute, double allreduce) {
    return fmax(allreduce, compute + 1e-6 + 0.3 * allreduce);
}

START_TEST(the_fit_finds_each_update_and_the_overlap) {
    cb_node *result = timed(&CLUSTER, 32, 0);
    add_method(result, "momentum:beta=0.5", with_update);
    add_method(result, "sgd:delay=1", with_overlap);
    const cb_cost_model model = cb_fit_cost_model(result, CB_ALLREDUCE_FORMS);
    const double allreduce = true_allreduce(&CLUSTER, 1024, 8 * COLUMNS);
    for (int64_t batch = 1024; batch < 1 << 26; batch *= 4) {
        const double compute = true_step(&CLUSTER, 1024, batch) - allreduce;
        cb_step_case step = {cb_labelled_work("momentum:warmup=5"), packed(&CLUSTER, 1024), batch};
        ASSERT_CLOSE(cb_step_seconds(cb_model_step(&model, step)), with_update(compute, allreduce),
                     1e-6);
        step.work = cb_labelled_work("sgd:delay=1");
        ASSERT_CLOSE(cb_step_seconds(cb_model_step(&model, step)), with_overlap(compute, allreduce),
                     2e-3);
    }
    cb_tree_free(&result);
}
END_TEST

START_TEST(simulated_timings_show_no_crowding) {
    cb_node *result = timed(&CLUSTER, 32, 0);
    cb_put_text(cb_get(result, "scale"), "timings", "simulated");
    ck_assert_double_eq(cb_fit_cost_model(result, CB_ALLREDUCE_FORMS).seconds[CB_COST_CROWDING], 0);
    cb_tree_free(&result);
}
END_TEST

START_TEST(ranks_dealt_round_the_nodes_are_counted_where_they_are) {
    const int64_t node_of_rank[] = {0, 1, 2, 0, 1, 2, 1};
    const cb_placement expected[] = {{1, 1, 1}, {3, 3, 1}, {4, 3, 2}, {7, 3, 3}};
    for (size_t i = 0; i < CB_LENGTH(expected); i++) {
        const cb_placement found = cb_placement_of(node_of_rank, expected[i].ranks);
        ck_assert_int_eq(found.nodes, expected[i].nodes);
        ck_assert_int_eq(found.ranks_per_node, expected[i].ranks_per_node);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_largest_share_is_that_of_balls_in_bins);
    tcase_add_test(tests, exact_timings_give_back_every_term);
    tcase_add_test(tests, noisy_timings_of_any_machine_extrapolate);
    tcase_add_test(tests, superlinear_timings_make_no_term_negative);
    tcase_add_test(tests, the_choices_meet_the_closed_form);
    tcase_add_test(tests, a_deadline_takes_the_cheapest_that_meets_it_with_its_setup);
    tcase_add_test(tests, slurm_gets_twice_the_time_and_four_minutes);
    tcase_add_test(tests, a_given_network_stands_in_for_the_timed_one);
    tcase_add_test(tests, the_fit_finds_each_update_and_the_overlap);
    tcase_add_test(tests, simulated_timings_show_no_crowding);
    tcase_add_test(tests, ranks_dealt_round_the_nodes_are_counted_where_they_are);
}

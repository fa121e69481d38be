/* `scale`: times the step on the first few ranks of the launch, then on more.
 *
 * Every rank keeps the same `scale` object, and a point is timed if it is not in there yet. So the
 * result is all the state that --resume needs. */
#include "commands/commands.h"

#include "base/collective.h"
#include "scaling/placement.h"
#include "scaling/scale_summary.h"
#include "scaling/timing.h"
#include "scaling/timing_grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    /* A simulated network has no noise to average out, and each of its messages takes real time. */
    MOST_SIMULATED_ROUNDS = 4,
    MOST_LENGTHENED = 1 << 20 /* numbers; latency is nothing to a longer message */
};

typedef struct scaling {
    cb_session *session;
    cb_context *context;
    const cb_kernel *kernel;
    cb_node *scale;
    int64_t *node_of_rank;
    bool begun; /* the session has seen the data */
    cb_timing_grid grid;
} scaling;

/* Collective over all ranks. Ends a piece of work that only some took part in, and gives all of
 * them rank 0's `outcome` of it. */
static cb_status meet(scaling *self, cb_status mine, void *outcome, size_t size) {
    cb_sleep_until_all_arrive(self->context);
    CB_TRY(cb_agree(self->context, mine));
    cb_broadcast(self->context, outcome, size);
    return CB_OK;
}

/* Of `round` steps each, in one timed sample. */
static int64_t most_rounds(const scaling *self, int64_t round) {
    const int64_t steps = self->session->options->steps;
    const int64_t rounds = steps > round ? steps / round : 1;
    return self->grid.is_simulated && rounds > MOST_SIMULATED_ROUNDS ? MOST_SIMULATED_ROUNDS
                                                                     : rounds;
}

/* `testbed` is NULL on the ranks that are left out. */
static cb_status time_points(scaling *self, cb_testbed *testbed, cb_placement placement,
                             cb_timing_task *task) {
    cb_timing_group *group = &task->group;
    cb_node *points = cb_get(self->scale, "points");
    cb_node *list = task->rows_per_rank > 0 ? cb_get(self->scale, "weak_points") : points;
    const cb_node *same =
        cb_find_timed(points, task->method.label, placement.ranks, group->batches[0]);
    if (same != NULL) {
        cb_put_all(cb_append(list), same);
    } else {
        const cb_status mine =
            testbed == NULL
                ? CB_OK
                : cb_time_steps(testbed, &task->method,
                                most_rounds(self, cb_round_steps(&task->method)), group);
        CB_TRY(meet(self, mine, group, sizeof *group));
    }
    for (size_t i = 0; same == NULL && i < group->count; i++) {
        cb_node *point = cb_append(list);
        cb_put_text(point, "method", task->method.label);
        cb_put_placement(point, placement);
        cb_put_int(point, "batch", group->batches[i]);
        cb_put_step_cost(point, group->timings[i].median);
        cb_put_real(point, "step_seconds_low", group->timings[i].low_seconds);
        cb_put_real(point, "step_seconds_high", group->timings[i].high_seconds);
    }
    if (task->rows_per_rank > 0) {
        cb_put_int(cb_item(list, cb_count(list) - 1), "rows_per_rank", task->rows_per_rank);
    }
    return cb_session_check_result(self->session);
}

/* Collective over all ranks, once some have loaded the data. */
static cb_status begin(scaling *self, const cb_testbed *testbed) {
    cb_node *data = self->context->rank == 0 ? cb_tree_copy(testbed->system.description) : NULL;
    cb_status status = cb_broadcast_tree(self->context, &data);
    if (status == CB_OK) {
        cb_choose_timed_batches(&self->grid, self->session, data);
        status = cb_note_left_out(&self->grid, self->context);
    }
    if (status == CB_OK) {
        status = cb_session_begin(self->session, data);
    }
    cb_tree_free(&data);
    self->begun = true;
    return status;
}

static void skip(scaling *self, int64_t ranks, const char *reason) {
    cb_node *skipped = cb_append(cb_get(self->scale, "skipped"));
    cb_put_int(skipped, "ranks", ranks);
    cb_put_text(skipped, "reason", reason);
    cb_warn(self->context, "ranks_skipped", "the rank count %" PRId64 " is skipped: %s", ranks,
            reason);
}

/* Collective over the testbed's ranks. Leaves alone the probes that would tell nothing. */
static cb_status time_probes(scaling *self, const cb_testbed *testbed, cb_placement placement,
                             double seconds[CB_PROBES]) {
    cb_context *context = testbed->context;
    const int64_t calls = most_rounds(self, 1);
    const size_t count = testbed->system.columns * testbed->engine->outputs;
    CB_TRY(cb_time_allreduce(context, 1, calls, &seconds[CB_PROBE_NUMBER]));
    if (placement.nodes > 1 && count <= MOST_LENGTHENED) {
        CB_TRY(cb_time_allreduce(context, CB_LONGER * count, calls, &seconds[CB_PROBE_LONGER]));
    }
    if (placement.nodes == 1 || placement.ranks_per_node == 1) {
        return CB_OK;
    }
    const bool leads = cb_ranks_on_node(context).rank == 0;
    cb_context leaders;
    cb_context_split(context, leads ? 0 : 1, &leaders);
    const cb_status status =
        leads ? cb_time_allreduce(&leaders, count, calls, &seconds[CB_PROBE_LEADERS]) : CB_OK;
    cb_context_close(&leaders);
    return status;
}

/* Collective over all ranks. */
static cb_status describe_layout(scaling *self, const cb_testbed *testbed, cb_placement placement,
                                 double load_seconds) {
    double seconds[CB_PROBES + 1] = {NAN, NAN, NAN, load_seconds};
    const cb_status mine = testbed == NULL ? CB_OK : time_probes(self, testbed, placement, seconds);
    CB_TRY(meet(self, mine, seconds, sizeof seconds));
    cb_node *layouts = cb_get(self->scale, "layouts");
    if (cb_find_ranks(layouts, placement.ranks) == NULL) {
        cb_node *layout = cb_append(layouts);
        cb_put_placement(layout, placement);
        cb_put_ints(layout, "node_of_rank", self->node_of_rank, (size_t)placement.ranks,
                    "the node of each rank, counted from 0");
        cb_put_real(layout, "load_seconds", seconds[CB_PROBES]);
        for (cb_probe probe = 0; probe < CB_PROBES; probe++) {
            cb_put_real(layout, cb_probe_keys[probe], seconds[probe]);
        }
    }
    return CB_OK;
}

static cb_status time_layout(scaling *self, cb_testbed *testbed, int64_t ranks,
                             double load_seconds) {
    if (!self->begun) {
        CB_TRY(begin(self, testbed));
    }
    cb_timing_task next;
    if (!cb_next_timing(&self->grid, self->scale, ranks, &next)) {
        return CB_OK; /* no method fits these ranks */
    }
    const cb_placement placement = cb_placement_of(self->node_of_rank, ranks);
    CB_TRY(describe_layout(self, testbed, placement, load_seconds));
    char label[64];
    snprintf(label, sizeof label, "timing on %" PRId64 " rank%s", ranks, ranks == 1 ? "" : "s");
    while (cb_next_timing(&self->grid, self->scale, ranks, &next)) {
        cb_progress(self->context, label, next.done);
        CB_TRY(time_points(self, testbed, placement, &next));
        if (self->context->rank == 0) {
            cb_summarize_scale(self->session->result, CB_ALLREDUCE_FORMS);
        }
        CB_TRY(cb_session_checkpoint(self->session));
    }
    return CB_OK;
}

/* Shards the system over the first `ranks` ranks and times what is missing. With `may_skip`, shards
 * that do not fit are no failure. */
static cb_status try_rank_count(scaling *self, int64_t ranks, bool may_skip) {
    const bool takes_part = self->context->rank < ranks;
    cb_context part;
    cb_context_split(self->context, takes_part ? 0 : 1, &part);
    cb_testbed testbed = {0};
    const double start = cb_clock();
    cb_status status = cb_testbed_open(self->context, takes_part ? &part : NULL,
                                       self->session->options, self->kernel, &testbed);
    const double load_seconds = cb_clock() - start;
    status = meet(self, status, NULL, 0);
    if (status == CB_OK) {
        status = time_layout(self, takes_part ? &testbed : NULL, ranks, load_seconds);
    } else if (status == CB_ERROR_MACHINE && may_skip) {
        skip(self, ranks, self->context->journal->message);
        status = CB_OK;
    }
    cb_testbed_close(&testbed);
    cb_context_close(&part);
    return status;
}

static bool is_settled(const scaling *self, int64_t ranks) {
    cb_timing_task next;
    return cb_find_ranks(cb_get(self->scale, "skipped"), ranks) != NULL ||
           (self->grid.batches.count > 0 &&
            !cb_next_timing(&self->grid, self->scale, ranks, &next));
}

/* For a resumed command with nothing left to time: the data must still be the archive's. */
static cb_status check_data(scaling *self) {
    cb_system system = {0};
    cb_status status = cb_system_load(self->context, &self->session->options->data, &system);
    if (status == CB_OK) {
        status = cb_session_begin(self->session, system.description);
    }
    cb_system_free(&system);
    return status;
}

static cb_status time_rank_counts(scaling *self) {
    for (size_t i = 0; i < self->grid.rank_counts.count; i++) {
        const int64_t ranks = self->grid.rank_counts.items[i];
        if (is_settled(self, ranks)) {
            continue;
        }
        if (ranks > self->context->ranks) {
            skip(self, ranks, "the command was resumed on fewer ranks");
        } else {
            CB_TRY(try_rank_count(self, ranks, self->begun || ranks < self->grid.most_ranks));
        }
    }
    return self->begun ? CB_OK : check_data(self);
}

static cb_status start_afresh(scaling *self) {
    const cb_node *machine = cb_get(self->session->result, "machine");
    self->scale = cb_put_object(self->session->result, "scale");
    cb_put_text(self->scale, "timings", cb_get_text(machine, "timings"));
    cb_put_text(self->scale, "kernel", self->kernel->name);
    if (cb_get(machine, "cluster") != NULL) {
        /* Here, since a plan copies the scale and has a machine and options of its own. */
        cb_put_copy(self->scale, "cluster", cb_get(machine, "cluster"));
        cb_put_copy(self->scale, "launcher", cb_get(machine, "launcher"));
        cb_put_copy(self->scale, "command_line",
                    cb_get(cb_get(self->session->result, "options"), "command_line"));
    }
    double sampler_seconds =
        self->context->rank == 0 ? cb_time_sampler(self->session->options->sampling) : 0;
    CB_TRY(meet(self, CB_OK, &sampler_seconds, sizeof sampler_seconds));
    cb_put_real(self->scale, "sampler_seconds", sampler_seconds);
    cb_put_null(self->scale, "model");
    cb_put_list(self->scale, "layouts");
    cb_put_list(self->scale, "skipped");
    cb_put_list(self->scale, "points");
    cb_put_list(self->scale, "weak_points");
    return CB_OK;
}

/* Timings are only as good as the worst launch that took part in them. */
static void go_on(scaling *self, const cb_node *machine) {
    cb_choose_timed_batches(&self->grid, self->session, cb_get(self->session->result, "data"));
    if (!cb_has_text(self->scale, "kernel", self->kernel->name)) {
        cb_warn(self->context, "mixed_timings",
                "the timings began with the %s kernel and go on with %s, so one model may not fit "
                "them",
                cb_get_text(self->scale, "kernel"), self->kernel->name);
    }
    const cb_node *cluster = cb_get(self->scale, "cluster");
    if (cluster != NULL && !cb_tree_equal(cluster, cb_get(machine, "cluster"))) {
        cb_warn(self->context, "mixed_timings",
                "the timings began on another simulated cluster or allreduce, so one model may not "
                "fit them");
    }
    if (cb_has_text(self->scale, "timings", "measured")) {
        cb_put_text(self->scale, "timings", cb_get_text(machine, "timings"));
    }
}

static cb_status time_all(scaling *self) {
    if (self->session->already_complete) {
        return check_data(self);
    }
    const cb_options *options = self->session->options;
    cb_node *machine = cb_get(self->session->result, "machine");
    CB_TRY(cb_choose_timed_ranks(&self->grid, self->session));
    CB_TRY(cb_choose_kernel(self->context, options->kernel, &self->kernel));
    cb_session_record_kernel(self->session, self->kernel->name);
    cb_find_nodes(self->context, self->node_of_rank);

    self->scale = cb_get(self->session->result, "scale");
    if (self->scale == NULL) {
        CB_TRY(start_afresh(self));
    } else {
        CB_TRY(cb_session_check_state(self->session, cb_check_scale(self->context, self->scale)));
        go_on(self, machine);
    }
    return time_rank_counts(self);
}

cb_status cb_command_scale(cb_session *session) {
    cb_pool pool = {0};
    scaling self = {.session = session,
                    .context = session->context,
                    .node_of_rank = CB_TAKE(&pool, int64_t, session->context->ranks)};
    cb_status status = cb_pool_agree(session->context, &pool, "the list of nodes");
    if (status == CB_OK) {
        status = time_all(&self);
        cb_warn_of_timings(session->context, cb_get(session->result, "scale"), status == CB_OK);
    }
    cb_pool_release(&pool);
    return status;
}

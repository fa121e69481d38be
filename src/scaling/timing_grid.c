#include "scaling/timing_grid.h"

#include "methods/label.h"
#include "methods/schedule.h"
#include "scaling/scale_summary.h"

#include <inttypes.h>
#include <math.h>

static cb_status choose_ranks(cb_timing_grid *grid, cb_context *context, const cb_options *options,
                              bool resumed) {
    const int64_t launched = context->ranks;
    grid->methods = options->methods;
    grid->rank_counts = options->rank_counts;
    if (grid->rank_counts.count == 0) {
        size_t count = 0;
        for (int64_t ranks = 1; ranks < launched; ranks *= 2) {
            grid->default_ranks[count++] = ranks;
        }
        grid->default_ranks[count++] = launched;
        grid->rank_counts = (cb_integers){grid->default_ranks, count};
    }
    for (size_t i = 0; i < grid->rank_counts.count; i++) {
        const int64_t ranks = grid->rank_counts.items[i];
        grid->most_ranks = ranks > grid->most_ranks ? ranks : grid->most_ranks;
    }
    if (grid->most_ranks > launched && !resumed) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--ranks asks for %" PRId64 " ranks, but the program was started on %" PRId64
                       "; start it with mpirun -n %" PRId64 " or in a job of as many tasks",
                       grid->most_ranks, launched, grid->most_ranks);
    }
    return CB_OK;
}

cb_status cb_choose_timed_ranks(cb_timing_grid *grid, cb_session *session) {
    grid->is_simulated = cb_has_text(cb_get(session->result, "machine"), "timings", "simulated");
    CB_TRY(choose_ranks(grid, session->context, session->options, session->resumed));
    if (session->options->rank_counts.count == 0) {
        cb_put_ints(cb_get(session->result, "options"), "ranks", grid->rank_counts.items,
                    grid->rank_counts.count, "the rank counts");
    }
    return CB_OK;
}

/* Doublings until the rows outweigh the allreduce on every rank count, but not to steps so long
 * that they would make up most of the command's time. */
static cb_integers default_batches(cb_timing_grid *grid, cb_sampling sampling,
                                   const cb_node *data) {
    const double ranks = (double)grid->most_ranks;
    const double row_work = fmax(1, cb_get_real(data, "entries") / cb_get_real(data, "rows")) *
                            fmax(1, cb_get_real(data, "outputs"));
    const double largest = fmax(fmin(fmax(16384, 64 * ranks), 0x1p26 / row_work), 8 * ranks);
    const double most = sampling == CB_SAMPLING_SHUFFLE ? cb_get_real(data, "rows") : INFINITY;
    size_t count = 0;
    for (int64_t batch = 1; (double)batch <= fmin(largest, most); batch *= 2) {
        grid->default_batches[count++] = batch;
    }
    return (cb_integers){grid->default_batches, count};
}

/* The largest of the batches up to `limit`, or failing that the smallest. */
static int64_t batch_up_to(cb_integers batches, double limit) {
    int64_t smallest = batches.items[0];
    int64_t found = 0;
    for (size_t i = 0; i < batches.count; i++) {
        const int64_t batch = batches.items[i];
        smallest = batch < smallest ? batch : smallest;
        found = batch > found && (double)batch <= limit ? batch : found;
    }
    return found > 0 ? found : smallest;
}

/* The result's options hold them once they are known, and so a resumed command keeps them. */
void cb_choose_timed_batches(cb_timing_grid *grid, cb_session *session, const cb_node *data) {
    cb_node *options = cb_get(session->result, "options");
    const size_t count = cb_count(cb_get(options, "batch"));
    grid->batches = (cb_integers){cb_get_ints(options, "batch", count), count};
    grid->batches_given = session->options->batches.count > 0;
    grid->rows = cb_get_real(data, "rows");
    bool is_usable = count > 0 && grid->batches.items != NULL;
    for (size_t i = 0; is_usable && i < count; i++) {
        is_usable = grid->batches.items[i] >= 1 && grid->batches.items[i] <= CB_MOST_BATCH;
    }
    if (!is_usable) {
        grid->batches = default_batches(grid, session->options->sampling, data);
        cb_put_ints(options, "batch", grid->batches.items, grid->batches.count, "the batch sizes");
    }
    /* With doublings, these shares make weak points of strong ones, at no further cost. */
    double limit = (double)batch_up_to(grid->batches, INFINITY) / (double)grid->most_ranks;
    for (size_t i = 0; i < CB_WEAK_SERIES; i++) {
        grid->weak_shares[i] = batch_up_to(grid->batches, limit);
        limit /= 16;
    }
}

/* A local method whose workers were left out has one on each rank. */
static cb_method method_on(const cb_method *given, int64_t ranks) {
    cb_method method = *given;
    if (method.local > 0 && (method.workers == 0 || method.workers_follow_ranks)) {
        method.workers = ranks;
        cb_label_method(&method);
    }
    return method;
}

/* Why a method cannot be timed on these ranks, or NULL. */
static const char *obstacle(const cb_timing_grid *grid, const cb_method *method, int64_t ranks) {
    if (method->delay && grid->is_simulated) {
        return "SimGrid cannot time an overlapped allreduce, so a plan will derive its cost";
    }
    if ((double)method->workers > grid->rows) {
        return "there are more workers than rows";
    }
    return cb_fits_ranks(cb_step_work_of(method), ranks) ? NULL
                                                         : "the ranks must divide the workers";
}

/* The batch to time for one of the grid's, or 0 for none. Workers must divide it, so each default
 * doubling gives way to a doubling of the workers. */
static int64_t batch_for(const cb_timing_grid *grid, const cb_method *method, int64_t batch) {
    const int64_t workers = method->workers;
    if (workers == 0 || batch % workers == 0) {
        return batch;
    }
    if (grid->batches_given || batch < workers) {
        return 0;
    }
    int64_t multiple = workers;
    while (2 * multiple <= batch) {
        multiple *= 2;
    }
    return multiple;
}

/* Returns how many points the method has. */
static size_t note_method(const cb_timing_grid *grid, cb_context *context, const cb_method *given) {
    size_t points = 0;
    char unfit_ranks[256] = "";
    const char *reason = NULL;
    int64_t told_workers = 0;
    for (size_t r = 0; r < grid->rank_counts.count; r++) {
        const int64_t ranks = grid->rank_counts.items[r];
        const cb_method method = method_on(given, ranks);
        if (obstacle(grid, &method, ranks) != NULL) {
            cb_text_append(unfit_ranks, sizeof unfit_ranks, "%s%" PRId64, reason ? ", " : "",
                           ranks);
            reason = obstacle(grid, &method, ranks);
            continue;
        }
        char unfit[256] = "";
        for (size_t i = 0; i < grid->batches.count; i++) {
            const int64_t batch = grid->batches.items[i];
            if (batch_for(grid, &method, batch) > 0) {
                points++;
            } else if (grid->batches_given) {
                cb_text_append(unfit, sizeof unfit, "%s%" PRId64, *unfit ? ", " : "", batch);
            }
        }
        if (*unfit != '\0' && method.workers != told_workers) {
            cb_notice(context, "%s is left out at batch %s: the workers must divide the batch",
                      method.label, unfit);
            told_workers = method.workers;
        }
    }
    if (reason != NULL) {
        cb_notice(context, "%s is left out on %s ranks: %s", given->label, unfit_ranks, reason);
    }
    return points;
}

cb_status cb_note_left_out(const cb_timing_grid *grid, cb_context *context) {
    size_t points = 0;
    for (size_t m = 0; m < grid->methods.count; m++) {
        points += note_method(grid, context, &grid->methods.items[m]);
    }
    if (points == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "nothing is left to time; give another --method, --ranks or --batch");
    }
    return CB_OK;
}

cb_status cb_check_timed_grid(cb_context *context, const cb_options *options) {
    static const int64_t any_batch = CB_MOST_BATCH;
    const bool batches_given = options->batches.count > 0;
    cb_timing_grid grid = {.batches =
                               batches_given ? options->batches : (cb_integers){&any_batch, 1},
                           .batches_given = batches_given,
                           .rows = INFINITY};
    CB_TRY(choose_ranks(&grid, context, options, false));
    /* The command itself will tell of what it leaves out. */
    const cb_listener listener = context->journal->listener;
    context->journal->listener.notice = NULL;
    const cb_status status = cb_note_left_out(&grid, context);
    context->journal->listener = listener;
    return status;
}

static bool next_of_method(const cb_timing_grid *grid, const cb_node *scale, int64_t ranks,
                           cb_timing_task *next) {
    const cb_method *method = &next->method;
    cb_timing_group *group = &next->group;
    for (size_t i = 0; i < grid->batches.count; i++) {
        const int64_t batch = batch_for(grid, method, grid->batches.items[i]);
        if (batch == 0 ||
            cb_find_timed(cb_get(scale, "points"), method->label, ranks, batch) != NULL) {
            next->done += 1 / (double)(grid->batches.count * grid->methods.count);
        } else if (group->count < CB_TIMED_TOGETHER) {
            group->batches[group->count++] = batch;
        }
    }
    for (size_t i = CB_WEAK_SERIES; i > 0 && group->count == 0; i--) {
        const int64_t share = grid->weak_shares[i - 1];
        const int64_t batch = share * ranks;
        if (batch_for(grid, method, batch) == batch &&
            cb_find_timed(cb_get(scale, "weak_points"), method->label, ranks, batch) == NULL) {
            next->rows_per_rank = share;
            group->batches[group->count++] = batch;
        }
    }
    return group->count > 0;
}

bool cb_next_timing(const cb_timing_grid *grid, const cb_node *scale, int64_t ranks,
                    cb_timing_task *next) {
    *next = (cb_timing_task){0};
    for (size_t m = 0; m < grid->methods.count; m++) {
        next->method = method_on(&grid->methods.items[m], ranks);
        if (obstacle(grid, &next->method, ranks) == NULL &&
            next_of_method(grid, scale, ranks, next)) {
            return true;
        }
    }
    return false;
}

#include "scaling/choices.h"

#include "methods/label.h"
#include "methods/schedule.h"
#include "scaling/job_script.h"

#include <math.h>

typedef struct chooser {
    const cb_node *result;
    const cb_cluster *cluster;
    const cb_sweep *sweep;
    cb_step_work work;
    cb_sweep_point *reached; /* the points that reach the target */
    size_t reached_count;
} chooser;

/* A sweep interpolates between steps, but a run takes whole ones, and whole rounds. */
static double whole_steps(const chooser *self, double steps) {
    const double round = (double)self->work.round;
    return isnan(steps) ? NAN : round * fmax(1, ceil(steps / round));
}

/* A step's cost is nearly linear in its batch, so a growing batch is priced at its mean. */
static cb_price price_point(const chooser *self, const cb_pricing *pricing,
                            const cb_sweep_point *point) {
    const double mean = point->rows_seen / fmax(1, cb_steps_of_point(point));
    const bool has_grown = cb_label_grows(self->sweep->method) && mean > (double)point->batch;
    return cb_price_step(pricing, has_grown ? llround(fmin(mean, CB_MOST_BATCH)) : point->batch);
}

/* `run` loads the data and computes its stats before the first step. More ranks than they were
 * timed on are not counted on to speed up either. */
static double setup_seconds(const chooser *self, int64_t ranks) {
    const cb_node *machine = cb_get(self->result, "machine");
    if (!cb_has_job(self->result)) {
        return 0;
    }
    return cb_load_seconds(self->cluster, ranks) +
           fmax(0, cb_get_real(machine, "stats_seconds")) *
               fmax(1, cb_get_real(machine, "stats_ranks") / (double)ranks);
}

/* The shard, the norms, y and residuals of its rows, the work space of the stats, and the program
 * with its libraries. */
static double memory_per_rank(const chooser *self, int64_t ranks) {
    const cb_node *data = cb_get(self->result, "data");
    const double columns = cb_get_real(data, "columns");
    const double outputs = cb_get_real(data, "outputs");
    const double row_numbers = cb_get_real(data, "rows") * (3 + 2 * outputs);
    const bool exact = cb_get_bool(cb_get(self->result, "stats"), "exact");
    const double work_numbers = columns * ((exact ? 6 * columns : 128) + 8 * outputs);
    return ceil((cb_get_real(data, "bytes") + 8 * row_numbers) / (double)ranks + 8 * work_numbers +
                64e6);
}

static void put_extrapolation(cb_node *object, const char *text) {
    cb_put_bool(object, "extrapolated", *text != '\0');
    cb_put_text(object, "extrapolation", *text != '\0' ? text : NULL);
}

/* Between two swept batches, a straight line in the logs; beyond them, the shape of the fitted
 * curve from the nearest. NAN if there is no fit to follow. */
static double steps_at(const chooser *self, int64_t batch) {
    size_t above = 0;
    while (above + 1 < self->reached_count && self->reached[above].batch < batch) {
        above++;
    }
    const cb_sweep_point *high = &self->reached[above];
    const double high_steps = cb_steps_of_point(high);
    if (high->batch == batch) {
        return high_steps;
    }
    if (above == 0 || high->batch < batch) {
        const double knee = self->sweep->knee.b_knee;
        return high_steps * (1 + knee / (double)batch) / (1 + knee / (double)high->batch);
    }
    const cb_sweep_point *low = high - 1;
    const double share =
        log((double)batch / (double)low->batch) / log((double)high->batch / (double)low->batch);
    return cb_steps_of_point(low) * pow(high_steps / cb_steps_of_point(low), share);
}

/* The ranks of a choice at the nearest batch to `wanted` that the workers divide. */
static void price_batch(const chooser *self, const cb_pricing *pricing, double wanted,
                        cb_node *choice, const char *key) {
    if (!(wanted > 0 && wanted < 1e15) || cb_label_grows(self->sweep->method)) {
        cb_put_null(choice, key);
        return;
    }
    const int64_t unit = self->work.workers > 0 ? self->work.workers : 1;
    const int64_t batch = unit * llround(fmax(1, wanted / (double)unit));
    const double steps = whole_steps(self, steps_at(self, batch));
    const cb_price price = cb_price_step(pricing, batch);
    const double seconds = steps * cb_step_seconds(price.cost);
    const bool is_swept =
        batch >= self->reached[0].batch && batch <= self->reached[self->reached_count - 1].batch;
    cb_node *object = cb_put_object(choice, key);
    cb_put_int(object, "batch", batch);
    cb_put_real(object, "steps", steps);
    cb_put_real(object, "seconds", seconds);
    cb_put_real(object, "slowdown", seconds / cb_get_real(choice, "seconds"));
    put_extrapolation(object, is_swept ? price.extrapolation : "a batch outside the sweep");
}

/* The factor by which a time may be off, from those of its steps and of their cost. The two errors
 * are independent. */
static double joint_doubt(double of_steps, double of_cost) {
    return exp(hypot(of_steps > 0 ? log(of_steps) : 0, log(of_cost)));
}

static void add_choice(const chooser *self, const cb_pricing *pricing, const cb_sweep_point *point,
                       cb_node *choice) {
    const cb_price price = price_point(self, pricing, point);
    const double steps = whole_steps(self, cb_steps_of_point(point));
    const double seconds = steps * cb_step_seconds(price.cost);
    const int64_t ranks = pricing->placement.ranks;
    const double setup = setup_seconds(self, ranks);
    cb_put_placement(choice, pricing->placement);
    cb_put_text(choice, "method", self->sweep->method);
    cb_put_int(choice, "batch", point->batch);
    cb_put_real(choice, "alpha", point->alpha);
    cb_put_real(choice, "beta", point->beta);
    cb_put_real(choice, "steps", steps);
    cb_put_bool(choice, "steps_predicted", isnan(point->steps));
    cb_put_step_cost(choice, price.cost);
    cb_put_text(choice, "allreduce", cb_allreduce_names[pricing->model.allreduce]);
    cb_put_real(choice, "seconds", seconds);
    cb_put_real(choice, "seconds_low",
                seconds / joint_doubt(whole_steps(self, point->steps_low) / steps, price.low));
    cb_put_real(choice, "seconds_high",
                seconds * joint_doubt(whole_steps(self, point->steps_high) / steps, price.high));
    cb_put_real(choice, "setup_seconds", setup);
    cb_put_real(choice, "core_hours", (double)ranks * seconds / 3600);
    cb_put_real(choice, "charged_core_hours", (double)ranks * (seconds + setup) / 3600);
    cb_put_real(choice, "memory_per_rank",
                cb_has_job(self->result) ? memory_per_rank(self, ranks) : NAN);
    put_extrapolation(choice, price.extrapolation);
    price_batch(self, pricing, cb_get_real(cb_get(self->result, "stats"), "b_c"), choice, "at_b_c");
    price_batch(self, pricing, self->sweep->knee.b_knee, choice, "at_b_knee");
}

/* Fills the grid, and takes the fastest batch of each of its rows as a choice. */
static void fill_method(cb_context *context, const chooser *self, cb_integers ranks,
                        cb_node *method) {
    const size_t width = self->reached_count;
    cb_node *choices = cb_put_list(method, "choices");
    if (width == 0 || ranks.count == 0) {
        cb_put_null(method, "grid");
        return;
    }
    cb_node *grid = cb_put_object(method, "grid");
    cb_put_ints(grid, "ranks", ranks.items, ranks.count, "ranks of each row");
    const cb_node *batches = cb_put_ints(grid, "batch", NULL, width, "batch of each column");
    const cb_node *times = cb_put_matrix(grid, "seconds", NULL, ranks.count, width,
                                         "seconds to the target, ranks x batch");
    const cb_node *marks = cb_put_matrix(grid, "extrapolated", NULL, ranks.count, width,
                                         "1 where the step was not timed, ranks x batch");
    for (size_t row = 0; batches != NULL && times != NULL && marks != NULL && row < ranks.count;
         row++) {
        const cb_pricing pricing = cb_pricing_of(self->cluster, self->work, ranks.items[row]);
        double *seconds = times->reals + row * width;
        size_t best = 0;
        for (size_t i = 0; i < width; i++) {
            const cb_sweep_point *point = &self->reached[i];
            const cb_price price = price_point(self, &pricing, point);
            batches->integers[i] = point->batch;
            seconds[i] = whole_steps(self, cb_steps_of_point(point)) * cb_step_seconds(price.cost);
            marks->reals[row * width + i] = price.extrapolation[0] != '\0';
            best = seconds[i] < seconds[best] ? i : best;
        }
        add_choice(self, &pricing, &self->reached[best], cb_append(choices));
        cb_warn_of_assumptions(context, self->cluster, pricing.placement);
    }
}

cb_status cb_list_choices(cb_context *context, const cb_node *result, const cb_cluster *cluster,
                          const cb_sweep *sweep, cb_integers rank_counts, cb_node *method) {
    cb_pool pool = {0};
    chooser self = {.result = result,
                    .cluster = cluster,
                    .sweep = sweep,
                    .work = cb_labelled_work(sweep->method),
                    .reached = CB_TAKE(&pool, cb_sweep_point, sweep->point_count)};
    int64_t *ranks = CB_TAKE(&pool, int64_t, rank_counts.count);
    const cb_status status = cb_pool_check(context, &pool, "the plan");
    if (status == CB_OK) {
        for (size_t i = 0; i < sweep->point_count; i++) {
            if (!isnan(cb_steps_of_point(&sweep->points[i]))) {
                self.reached[self.reached_count++] = sweep->points[i];
            }
        }
        size_t count = 0;
        for (size_t i = 0; i < rank_counts.count; i++) {
            if (cb_fits_ranks(self.work, rank_counts.items[i])) {
                ranks[count++] = rank_counts.items[i];
            }
        }
        fill_method(context, &self, (cb_integers){ranks, count}, method);
    }
    cb_pool_release(&pool);
    return status;
}

/* An analysis of variance among the workers: of y, and of X along a few random directions. */
#include "experiment/unlike_shards.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"

#include <inttypes.h>
#include <math.h>

enum {
    PROBES = 8,
    MOST_PARTS = 256 /* more workers are judged in this many ranges of rows */
};

/* Of the variance. Ten sorted classes give two workers a ninth of that of a one-hot y. */
static const double PLAIN_SHARE = 0.05;

/* A variance below this share of the mean square may be rounding. */
static const double LEAST_VARIANCE = 1e-10;

typedef struct tally {
    const cb_system *system;
    int parts;
    size_t width; /* the probes, then the outputs */
    double *sums; /* parts × width, and a last row for the squares of all parts */
    int part;     /* of the row in hand */
} tally;

static void add_rows(void *user, const cb_products *products) {
    tally *t = user;
    const cb_system *system = t->system;
    double *squares = t->sums + (size_t)t->parts * t->width;
    for (size_t i = 0; i < products->rows; i++) {
        const size_t row = products->first + i;
        while (system->first_row + (int64_t)row >=
               cb_share_start(system->rows, t->part + 1, t->parts)) {
            t->part++;
        }
        for (size_t k = 0; k < t->width; k++) {
            const double value = k < PROBES ? products->values[i * PROBES + k]
                                            : system->y[row * system->outputs + k - PROBES];
            t->sums[(size_t)t->part * t->width + k] += value;
            squares[k] += value * value;
        }
    }
}

/* The share of the variance of some values that lies between the parts' means. */
static double share_between(const tally *t, size_t first, size_t end) {
    const int64_t rows = t->system->rows;
    double squares = 0;
    double of_parts = 0;
    double of_mean = 0;
    for (size_t k = first; k < end; k++) {
        double total = 0;
        for (int part = 0; part < t->parts; part++) {
            const double sum = t->sums[(size_t)part * t->width + k];
            total += sum;
            of_parts += sum * sum /
                        (double)(cb_share_start(rows, part + 1, t->parts) -
                                 cb_share_start(rows, part, t->parts));
        }
        of_mean += total * total / (double)rows;
        squares += t->sums[(size_t)t->parts * t->width + k];
    }
    return squares - of_mean > LEAST_VARIANCE * squares ? (of_parts - of_mean) / (squares - of_mean)
                                                        : 0;
}

static cb_status judge_workers(cb_problem *problem, int64_t workers, cb_pool *pool) {
    const cb_system *system = &problem->system;
    tally t = {.system = system,
               .parts = (int)cb_smaller((size_t)workers, MOST_PARTS),
               .width = PROBES + system->outputs};
    const size_t count = ((size_t)t.parts + 1) * t.width;
    t.sums = CB_TAKE(pool, double, count);
    double *probes = CB_TAKE(pool, double, (PROBES * system->columns));
    const cb_pass pass = cb_pass_take(pool, system, PROBES);
    CB_TRY(cb_pool_agree(problem->context, pool, "comparing the workers' rows"));
    cb_random_gaussians(cb_random_key(0, CB_RANDOM_PROBES, 0), 0, probes, PROBES * system->columns);
    cb_pass_run(&pass, probes, PROBES, add_rows, &t, NULL);
    cb_sum(&problem->group, t.sums, count);

    /* By chance the share is about a χ² of parts − 1 degrees, over the rows. */
    const double by_chance = (t.parts + 8 * sqrt(2.0 * t.parts)) / (double)system->rows;
    const double of_x = share_between(&t, 0, PROBES);
    const double of_y = share_between(&t, PROBES, t.width);
    if (fmax(of_x, of_y) > PLAIN_SHARE + by_chance) {
        cb_warn(problem->context, "unlike_shards",
                "the %" PRId64 " workers hold unlike rows: about %.0f%% of the variance of %s lies "
                "between them, as when rows are sorted by class. Local steps then drift apart, and "
                "their predictions, which take the rows to be alike, may be far off: shuffle the "
                "rows of the file",
                workers, 100 * fmax(of_x, of_y), of_y > of_x ? "y" : "X");
    }
    return CB_OK;
}

cb_status cb_warn_of_unlike_shards(cb_experiment *experiment) {
    const cb_methods methods = experiment->options->methods;
    for (size_t i = 0; experiment->problem->system.bins.count == 0 && i < methods.count; i++) {
        bool is_new = methods.items[i].workers > 1;
        for (size_t k = 0; k < i; k++) {
            is_new &= methods.items[k].workers != methods.items[i].workers;
        }
        cb_pool pool = {0};
        const cb_status status =
            is_new ? judge_workers(experiment->problem, methods.items[i].workers, &pool) : CB_OK;
        cb_pool_release(&pool);
        CB_TRY(status);
    }
    return CB_OK;
}

/* sampler_cost BATCH RANKS: prints the seconds that the slowest of RANKS shards of a million rows
 * takes to draw its part of a batch. The shards are timed one after another. */
#include "base/collective.h"
#include "sgd/sampler.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 1000003,
    ROOM = 1024,
    STEPS = 16,
    TRIES = 7 /* the least of them counts, or the slowest shard would be the one interrupted */
};

static double seconds_to_draw(const cb_sampler *sampler, int64_t batch) {
    const double start = cb_clock();
    for (int64_t step = 0; step < STEPS; step++) {
        cb_draw draw;
        cb_draw_begin(&draw, sampler, 1, step, batch);
        while (!cb_draw_is_done(&draw)) {
            size_t rows[ROOM];
            cb_draw_rows(&draw, rows, ROOM);
        }
    }
    return (cb_clock() - start) / STEPS;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sampler_cost BATCH RANKS\n", stderr);
        return EXIT_FAILURE;
    }
    const int64_t batch = strtol(argv[1], NULL, 10);
    const int ranks = (int)strtol(argv[2], NULL, 10);
    double slowest = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t first = cb_share_start(ROWS, rank, ranks);
        const size_t count = (size_t)(cb_share_start(ROWS, rank + 1, ranks) - first);
        const cb_sampler sampler = cb_sampler_uniform(ROWS, first, count, false);
        double seconds = INFINITY;
        for (int try = 0; try < TRIES; try++) {
            seconds = fmin(seconds, seconds_to_draw(&sampler, batch));
        }
        slowest = fmax(slowest, seconds);
    }
    printf("%.9g\n", slowest);
    return EXIT_SUCCESS;
}

/* What iterations over the rows share: their size, their length and their random vectors. */
#include "base/collective.h"
#include "base/random.h"
#include "data/shard.h"
#include "theory/stats/parts.h"

double cb_count_all_entries(const cb_context *context, const cb_system *system) {
    const cb_rows *rows = &system->stored;
    double entries = rows->count > 0 ? (double)cb_row_start(rows, rows->count) : 0;
    cb_sum(context, &entries, 1);
    return entries;
}

size_t cb_passes_within(const cb_context *context, const cb_system *system, double visits) {
    return (size_t)(visits / (cb_count_all_entries(context, system) + (double)system->columns));
}

void cb_draw_signs(uint64_t probe, double *vector, size_t count) {
    const uint64_t key = cb_random_key(0, CB_RANDOM_PROBES, 1);
    uint64_t bits = 0;
    for (size_t j = 0; j < count; j++) {
        bits = j % 64 == 0 ? cb_philox(key, j / 64, probe).low : bits >> 1;
        vector[j] = 1 - 2 * (double)(bits & 1);
    }
}

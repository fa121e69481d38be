/* Two passes, each of which sums the differences from a centre: first from the matrix's first row,
 * and then from the mean that this gave. Large means therefore cost no digits. */
#include "data/columns.h"

#include "base/capacity.h"
#include "base/collective.h"
#include "data/pace.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct summing {
    cb_context *context;
    const cb_shard *shard;
    cb_column_summary *summary;
    double *counts; /* of the stored entries of sparse rows */
    double *buffer;
    double *units; /* powers of two that keep each column's squares within range */
} summing;

static void copy_first_row(const summing *work) {
    const cb_rows *rows = &work->shard->rows;
    if (work->shard->first_row == 0 && rows->count > 0) {
        const double *values = cb_row_doubles(rows, 0, work->buffer);
        for (size_t k = 0; k < cb_row_length(rows, 0); k++) {
            work->summary->means[cb_row_column(rows, 0, k)] = values[k];
        }
    }
    cb_sum(work->context, work->summary->means, rows->columns);
}

static inline void add_first(const cb_column_summary *sums, size_t j, double value, double times) {
    const double difference = value - sums->means[j];
    sums->residues[j] += times * difference;
    sums->max_distances[j] =
        fabs(difference) > sums->max_distances[j] ? fabs(difference) : sums->max_distances[j];
}

static inline void add_second(const summing *work, size_t j, double value, double times) {
    const cb_column_summary *sums = work->summary;
    const double difference = value - sums->means[j];
    sums->residues[j] += times * difference;
    sums->deviations[j] += times * (difference * work->units[j]) * (difference * work->units[j]);
}

static inline void add(const summing *work, bool is_first, size_t j, double value, double times) {
    if (is_first) {
        add_first(work->summary, j, value, times);
    } else {
        add_second(work, j, value, times);
    }
}

static inline void sum_shard(const summing *work, bool is_first) {
    const cb_rows *rows = &work->shard->rows;
    cb_pace pace = cb_pace_over(work->context,
                                is_first ? "finding the means" : "finding the deviations", rows);
    if (rows->type != CB_ROWS_SPARSE) {
        for (size_t i = 0; cb_goes_on(&pace, i); i++) {
            const double *values = cb_row_doubles(rows, i, work->buffer);
            for (size_t j = 0; j < rows->columns; j++) {
                add(work, is_first, j, values[j], 1);
            }
        }
        return;
    }
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        for (size_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
            add(work, is_first, rows->indices[k], ((const double *)rows->values)[k], 1);
        }
    }
    /* One rank speaks for all the zeros that are not stored. */
    for (size_t j = 0; work->context->rank == 0 && j < rows->columns; j++) {
        const double zeros = (double)work->shard->total_rows - work->counts[j];
        if (zeros > 0) {
            add(work, is_first, j, 0, zeros);
        }
    }
}

void cb_count_entries(const cb_context *context, const cb_rows *rows, double *counts) {
    for (size_t k = 0; k < rows->starts[rows->count]; k++) {
        counts[rows->indices[k]]++;
    }
    cb_sum(context, counts, rows->columns);
}

/* Ranks must centre alike to the last bit, which an allreduce does not promise. */
static void sum_alike(const summing *work, double *values) {
    cb_sum(work->context, values, work->shard->rows.columns);
    cb_broadcast(work->context, values, work->shard->rows.columns * sizeof *values);
}

static void first_pass(const summing *work) {
    cb_column_summary *summary = work->summary;
    const size_t columns = work->shard->rows.columns;
    const double rows = (double)work->shard->total_rows;
    copy_first_row(work);
    sum_shard(work, true);
    sum_alike(work, summary->residues);
    cb_allreduce(work->context, summary->max_distances, columns, MPI_DOUBLE, MPI_MAX);
    for (size_t j = 0; j < columns; j++) {
        /* The sum of bytes is exact, so their mean can be rounded once. */
        summary->means[j] = work->shard->rows.type == CB_ROWS_BYTE
                                ? (summary->means[j] * rows + summary->residues[j]) / rows
                                : summary->means[j] + summary->residues[j] / rows;
        summary->residues[j] = 0;
    }
}

static void second_pass(const summing *work) {
    cb_column_summary *summary = work->summary;
    const size_t columns = work->shard->rows.columns;
    const double rows = (double)work->shard->total_rows;
    for (size_t j = 0; j < columns; j++) {
        work->units[j] = ldexp(1, -ilogb(fmax(summary->max_distances[j], DBL_MIN)));
    }
    sum_shard(work, false);
    sum_alike(work, summary->residues);
    sum_alike(work, summary->deviations);
    for (size_t j = 0; j < columns; j++) {
        const double shift = summary->residues[j] / rows;
        const double scaled_shift = shift * work->units[j];
        const double variance = summary->deviations[j] / rows - scaled_shift * scaled_shift;
        summary->deviations[j] = sqrt(fmax(0, variance)) / work->units[j];
        const double mean = summary->means[j] + shift;
        summary->residues[j] = shift - (mean - summary->means[j]);
        summary->means[j] = mean;
    }
}

cb_status cb_summarise_columns(cb_context *context, const cb_shard *shard, bool with_deviations,
                               cb_pool *pool, cb_column_summary *summary) {
    const size_t columns = shard->rows.columns;
    const bool is_sparse = shard->rows.type == CB_ROWS_SPARSE;
    CB_TRY(cb_check_capacity(context, 7.0 * sizeof(double) * (double)columns, "the column means"));
    *summary = (cb_column_summary){.means = CB_TAKE(pool, double, columns),
                                   .residues = CB_TAKE(pool, double, columns),
                                   .deviations = CB_TAKE(pool, double, columns),
                                   .max_distances = CB_TAKE(pool, double, columns)};
    const summing work = {.context = context,
                          .shard = shard,
                          .summary = summary,
                          .counts = CB_TAKE(pool, double, is_sparse ? columns : 0),
                          .buffer = CB_TAKE(pool, double, columns),
                          .units = CB_TAKE(pool, double, columns)};
    CB_TRY(cb_pool_agree(context, pool, "the column means"));
    if (is_sparse) {
        cb_count_entries(context, &shard->rows, work.counts);
    }
    first_pass(&work);
    if (with_deviations || shard->rows.type != CB_ROWS_BYTE) {
        second_pass(&work);
    }
    if (!with_deviations) {
        summary->deviations = NULL;
    }
    return cb_stop_if_signalled(context);
}

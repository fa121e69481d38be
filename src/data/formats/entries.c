/* Entries that were read out of row order: their journey to the ranks that own them, and into
 * rows there. */
#include "base/capacity.h"
#include "base/collective.h"
#include "data/formats/sink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ENTRIES_IN_FLIGHT = 1 << 17, /* over all ranks, in one round */
    SMALLEST_CHUNK = 1 << 11
};

typedef struct router {
    cb_sink *sink;
    size_t chunk;
    cb_entry *read;
    cb_entry *outgoing;
    cb_entry *incoming;
    int64_t *end_rows; /* of each rank's sink */
    int *send_bytes;
    int *send_offsets;
    int *receive_bytes;
    int *receive_offsets;

    cb_entry *kept; /* a sparse source's entries, until all are in */
    size_t kept_count;
    size_t kept_capacity;
    cb_pool pool;
} router;

static int owner_of(const router *route, int64_t row) {
    int low = 0;
    int high = route->sink->context->ranks - 1;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (row < route->end_rows[middle]) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* Sends the `count` entries just read to their owners, and returns how many came in. */
static size_t exchange(router *route, size_t count) {
    const cb_context *context = route->sink->context;
    const int size = sizeof(cb_entry);
    memset(route->send_bytes, 0, (size_t)context->ranks * sizeof(int));
    for (size_t k = 0; k < count; k++) {
        route->send_bytes[owner_of(route, route->read[k].row)] += size;
    }
    MPI_Alltoall(route->send_bytes, 1, MPI_INT, route->receive_bytes, 1, MPI_INT, context->comm);
    int sent = 0;
    int received = 0;
    for (int p = 0; p < context->ranks; p++) {
        sent += route->send_bytes[p];
        route->send_offsets[p] = sent; /* the end, until the loop below has counted it down */
        route->receive_offsets[p] = received;
        received += route->receive_bytes[p];
    }
    for (size_t k = count; k-- > 0;) {
        int *offset = &route->send_offsets[owner_of(route, route->read[k].row)];
        *offset -= size;
        route->outgoing[*offset / size] = route->read[k];
    }
    MPI_Alltoallv(route->outgoing, route->send_bytes, route->send_offsets, MPI_BYTE,
                  route->incoming, route->receive_bytes, route->receive_offsets, MPI_BYTE,
                  context->comm);
    return (size_t)(received / size);
}

static cb_status accept(router *route, const cb_entry *entries, size_t count) {
    cb_sink *sink = route->sink;
    if (sink->source->type != CB_ROWS_SPARSE) {
        for (size_t k = 0; k < count; k++) {
            const uint32_t column = (uint32_t)entries[k].column;
            CB_TRY(cb_sink_sparse_row(sink, entries[k].row, &column, &entries[k].value, 1));
        }
        return CB_OK;
    }
    if (route->kept == NULL || route->kept_count + count > route->kept_capacity) {
        route->kept_capacity = 2 * (route->kept_count + count) + 1;
        cb_entry *grown = realloc(route->kept, route->kept_capacity * sizeof *grown);
        if (grown == NULL) {
            return cb_fail(sink->context, CB_ERROR_MACHINE,
                           "out of memory: rank %d needs %s for the entries of %s",
                           sink->context->rank,
                           cb_phrase_bytes((double)route->kept_capacity * sizeof *grown).text,
                           sink->source->path);
        }
        route->kept = grown;
    }
    memcpy(route->kept + route->kept_count, entries, count * sizeof *entries);
    route->kept_count += count;
    return CB_OK;
}

static cb_status route_all(router *route, cb_entry_reader next, void *reader) {
    cb_context *context = route->sink->context;
    cb_status status = CB_OK;
    for (bool has_more = true;;) {
        size_t count = 0;
        if (has_more && status == CB_OK) {
            status = next(reader, route->read, route->chunk, &count);
            has_more = count > 0;
        }
        CB_TRY(cb_agree(context, status));
        CB_TRY(cb_stop_if_signalled(context));
        if (!cb_any(context, has_more)) {
            return CB_OK;
        }
        status = context->ranks == 1 ? accept(route, route->read, count)
                                     : accept(route, route->incoming, exchange(route, count));
    }
}

/* The kept entries, grouped by row. */
typedef struct grouped {
    size_t *starts;
    uint32_t *columns;
    double *values;
} grouped;

static int by_column(const void *a, const void *b) {
    const int64_t first = ((const cb_entry *)a)->column;
    const int64_t second = ((const cb_entry *)b)->column;
    return (first > second) - (first < second);
}

/* Whether the columns rise strictly; if not, `*at` is the first that does not. */
static bool rises(const uint32_t *columns, size_t count, size_t *at) {
    for (*at = 1; *at < count; ++*at) {
        if (columns[*at] <= columns[*at - 1]) {
            return false;
        }
    }
    return true;
}

static cb_status deliver_row(cb_sink *sink, int64_t row, uint32_t *columns, double *values,
                             size_t count, cb_entry *scratch) {
    size_t at = 0;
    if (!rises(columns, count, &at)) {
        for (size_t k = 0; k < count; k++) {
            scratch[k] = (cb_entry){row, columns[k], values[k]};
        }
        qsort(scratch, count, sizeof *scratch, by_column);
        size_t cells = 0;
        for (size_t k = 0; k < count; k++) {
            if (sink->source->adds_duplicates && k > 0 && scratch[k].column == columns[cells - 1]) {
                values[cells - 1] += scratch[k].value;
            } else {
                columns[cells] = (uint32_t)scratch[k].column;
                values[cells++] = scratch[k].value;
            }
        }
        count = cells;
        if (!rises(columns, count, &at)) {
            return cb_fail(sink->context, CB_ERROR_INPUT,
                           "%s gives the cell in row %" PRId64 ", column %" PRIu32
                           " more than once; programs disagree on whether duplicates add up or "
                           "replace each other, so give each cell once",
                           sink->source->path, row + 1, columns[at] + 1);
        }
    }
    return cb_sink_sparse_row(sink, row, columns, values, count);
}

/* A counting sort by row, which keeps the order within a row: mostly that of the columns. */
static cb_status sort_kept(router *route, int64_t first_row, int64_t end_row, cb_pool *pool) {
    cb_sink *sink = route->sink;
    const size_t rows = (size_t)(end_row - first_row);
    const grouped group = {CB_TAKE(pool, size_t, rows + 1),
                           CB_TAKE(pool, uint32_t, route->kept_count),
                           CB_TAKE(pool, double, route->kept_count)};
    CB_TRY(cb_pool_check(sink->context, pool, "sorting its entries into rows"));
    for (size_t k = 0; k < route->kept_count; k++) {
        group.starts[route->kept[k].row - first_row]++;
    }
    for (size_t i = 0; i < rows; i++) {
        group.starts[i + 1] += group.starts[i];
    }
    for (size_t k = route->kept_count; k-- > 0;) {
        const size_t at = --group.starts[route->kept[k].row - first_row];
        group.columns[at] = (uint32_t)route->kept[k].column;
        group.values[at] = route->kept[k].value;
    }
    for (size_t i = 0; i < rows; i++) {
        if (cb_is_signalled(sink->context)) {
            return cb_fail_as_signalled(sink->context);
        }
        const size_t start = group.starts[i];
        CB_TRY(deliver_row(sink, first_row + (int64_t)i, group.columns + start,
                           group.values + start, group.starts[i + 1] - start, route->kept));
    }
    return CB_OK;
}

static cb_status deliver_kept(router *route, int64_t first_row, int64_t end_row) {
    cb_pool pool = {0};
    const cb_status status =
        route->kept_count > 0 ? sort_kept(route, first_row, end_row, &pool) : CB_OK;
    route->kept_count = 0;
    cb_pool_release(&pool);
    return status;
}

/* Entries in row order need not travel, and only those of an unfinished row need wait. */
static cb_status deliver_in_order(router *route, cb_entry_reader next, void *reader) {
    for (int64_t first_row = route->sink->first_row;;) {
        size_t count = 0;
        CB_TRY(next(reader, route->read, route->chunk, &count));
        if (count == 0) {
            return deliver_kept(route, first_row, first_row + 1);
        }
        const int64_t last_row = route->read[count - 1].row;
        size_t finished = 0;
        while (route->read[finished].row < last_row) {
            finished++;
        }
        CB_TRY(accept(route, route->read, finished));
        CB_TRY(last_row > first_row ? deliver_kept(route, first_row, last_row) : CB_OK);
        CB_TRY(accept(route, route->read + finished, count - finished));
        first_row = last_row;
    }
}

static cb_status prepare(router *route) {
    const cb_sink *sink = route->sink;
    cb_context *context = sink->context;
    const size_t ranks = (size_t)context->ranks;
    const double share = (double)(sink->end_row - sink->first_row) / (double)sink->source->rows;
    const double entry_bytes = sizeof(cb_entry) + 2 * (sizeof(uint32_t) + sizeof(double));
    const double kept = sink->source->is_in_row_order ? 0 : share * (double)sink->source->entries;
    CB_TRY(cb_check_capacity(context, kept * entry_bytes, "sorting the entries into rows"));

    cb_pool *pool = &route->pool;
    route->chunk = cb_larger(ENTRIES_IN_FLIGHT / ranks, SMALLEST_CHUNK);
    route->read = CB_TAKE(pool, cb_entry, route->chunk);
    route->outgoing = CB_TAKE(pool, cb_entry, ranks > 1 ? route->chunk : 0);
    route->incoming = CB_TAKE(pool, cb_entry, ranks > 1 ? route->chunk * ranks : 0);
    route->end_rows = CB_TAKE(pool, int64_t, ranks);
    route->send_bytes = CB_TAKE(pool, int, ranks);
    route->send_offsets = CB_TAKE(pool, int, ranks);
    route->receive_bytes = CB_TAKE(pool, int, ranks);
    route->receive_offsets = CB_TAKE(pool, int, ranks);
    CB_TRY(cb_pool_agree(context, pool, "sending entries to their ranks"));
    route->end_rows[context->rank] = sink->end_row;
    cb_allreduce(context, route->end_rows, ranks, MPI_INT64_T, MPI_SUM);
    return CB_OK;
}

cb_status cb_sink_entries(cb_sink *sink, cb_entry_reader next, void *reader) {
    router route = {.sink = sink};
    cb_status status = prepare(&route);
    if (status == CB_OK) {
        status = sink->source->is_in_row_order
                     ? cb_agree(sink->context, deliver_in_order(&route, next, reader))
                     : route_all(&route, next, reader);
    }
    if (status == CB_OK) {
        status = cb_agree(sink->context, deliver_kept(&route, sink->first_row, sink->end_row));
    }
    free(route.kept);
    cb_pool_release(&route.pool);
    return status;
}

#include "data/regroup.h"

#include "base/collective.h"
#include "data/rebalance.h"

#include <string.h>

static const char PURPOSE[] = "a group's copy of the rows";

static double shard_bytes(const cb_system *system) {
    const cb_rows *rows = &system->stored;
    const size_t index = rows->type == CB_ROWS_SPARSE ? sizeof *rows->indices : 0;
    /* Beside y, a row has its residuals and a few figures. */
    return (double)(cb_row_start(rows, rows->count) * (cb_row_value_size(rows->type) + index) +
                    rows->count * (2 * system->outputs + 4) * sizeof(double));
}

double cb_system_bytes(const cb_context *context, const cb_system *system) {
    double bytes = shard_bytes(system) + (system->test != NULL ? shard_bytes(system->test) : 0);
    cb_sum(context, &bytes, 1);
    return bytes;
}

/* Release the copy's pool in any case. */
static cb_status copy_rows(const cb_grouping *grouping, cb_rows rows, cb_shard *copy) {
    const cb_shard shard = {.rows = rows};
    cb_status status = CB_OK;
    *copy = (cb_shard){0};
    for (int group = 0; status == CB_OK && group < grouping->groups; group++) {
        const bool is_mine = group == grouping->group_index;
        cb_shard none = {0};
        status = cb_shard_copy_to(grouping->all, &shard, is_mine ? grouping->group : NULL, PURPOSE,
                                  is_mine ? copy : &none);
        cb_pool_release(&none.pool);
    }
    return status;
}

cb_status cb_regroup_values(const cb_grouping *grouping, size_t rows, size_t width, cb_pool *pool,
                            double **values) {
    if (!cb_any(grouping->all, *values != NULL && width > 0)) {
        return CB_OK;
    }
    cb_shard copy;
    const cb_rows given = {CB_ROWS_DOUBLE, rows, width, .values = *values};
    cb_status status = copy_rows(grouping, given, &copy);
    if (status == CB_OK) {
        *values = CB_TAKE(pool, double, (copy.rows.count * width));
        status = cb_pool_agree(grouping->all, pool, PURPOSE);
    }
    if (status == CB_OK && copy.rows.values != NULL) {
        memcpy(*values, copy.rows.values, copy.rows.count * width * sizeof **values);
    }
    cb_pool_release(&copy.pool);
    return status;
}

static cb_status regroup(const cb_grouping *grouping, cb_system *system) {
    const size_t rows = system->stored.count;
    double **const figures[] = {&system->norms2, &system->row_scales, &system->row_divisors};
    for (size_t i = 0; i < CB_LENGTH(figures); i++) {
        CB_TRY(cb_regroup_values(grouping, rows, 1, &system->pool, figures[i]));
    }
    CB_TRY(cb_regroup_values(grouping, rows, system->outputs, &system->pool, &system->y));
    cb_shard copy;
    const cb_status status = copy_rows(grouping, system->stored, &copy);
    cb_pool_release(&system->stored_pool);
    system->stored_pool = copy.pool;
    system->stored = copy.rows;
    system->first_row = copy.first_row;
    return status;
}

cb_status cb_regroup_system(const cb_grouping *grouping, cb_system *system) {
    CB_TRY(regroup(grouping, system));
    return system->test != NULL ? regroup(grouping, system->test) : CB_OK;
}

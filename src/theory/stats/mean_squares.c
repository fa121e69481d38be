/* The mean square of each column of X about a centre. */
#include "base/collective.h"
#include "data/pace.h"
#include "data/pass.h"
#include "theory/stats/parts.h"

static double centre_of(const double *centres, size_t j) {
    return centres == NULL ? 0 : centres[j];
}

static void add_dense(cb_pace *pace, const cb_system *system, const double *centres, double *row,
                      double *sums) {
    for (size_t i = 0; cb_goes_on(pace, i); i++) {
        const double *x = cb_system_tile(system, i, 1, row);
        for (size_t j = 0; j < system->columns; j++) {
            const double deviation = x[j] - centre_of(centres, j);
            sums[j] += deviation * deviation;
        }
    }
}

/* Counts every row as if it had no entries, then mends that entry by entry. */
static void add_sparse(cb_pace *pace, const cb_system *system, const double *centres,
                       double *sums) {
    const cb_rows *rows = &system->stored;
    double row_scales = 0;
    double row_squares = 0;
    for (size_t i = 0; cb_goes_on(pace, i); i++) {
        const double scale = cb_row_scale(system, i);
        for (size_t at = rows->starts[i]; at < rows->starts[i + 1]; at++) {
            const size_t j = rows->indices[at];
            const double empty = scale * cb_shared_entry(system, j) - centre_of(centres, j);
            const double entry = scale * cb_column_scale(system, j) * ((double *)rows->values)[at];
            sums[j] += entry * (entry + 2 * empty);
        }
        row_scales += scale;
        row_squares += cb_has_shared_row(system) ? scale * scale : 0;
    }
    for (size_t j = 0; j < system->columns; j++) {
        const double shared = cb_shared_entry(system, j);
        const double centre = centre_of(centres, j);
        sums[j] += shared * (shared * row_squares - 2 * centre * row_scales) +
                   (double)rows->count * centre * centre;
    }
}

cb_status cb_mean_squares(cb_context *context, const cb_system *system, const double *centres,
                          double *row, double *squares) {
    cb_pace pace = cb_pace_over(context, "measuring the columns", &system->stored);
    if (system->stored.type == CB_ROWS_SPARSE) {
        add_sparse(&pace, system, centres, squares);
    } else {
        add_dense(&pace, system, centres, row, squares);
    }
    cb_sum(context, squares, system->columns);
    cb_broadcast(context, squares, system->columns * sizeof *squares);
    for (size_t j = 0; j < system->columns; j++) {
        squares[j] /= (double)system->rows;
    }
    return cb_stop_if_signalled(context);
}

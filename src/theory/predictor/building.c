#include "theory/predictor/building.h"

enum {
    SAMPLE_VALUES = 4 << 20,
    LEAST_ROWS_PER_DIMENSION = 4,
    MOST_ROWS = 32768
};

size_t cb_row_sample_size(const cb_system *system, size_t dimension) {
    const size_t rows =
        cb_between(LEAST_ROWS_PER_DIMENSION * dimension, SAMPLE_VALUES / dimension, MOST_ROWS);
    return cb_smaller(rows, (size_t)system->rows);
}

/* The usual costs, in products of one row with a triangle of the dimension. */
static void estimate_costs(const cb_building *building, double *costs) {
    const cb_system *system = building->eigenbasis->system;
    const size_t d = building->eigenbasis->dimension;
    const bool general = building->is_general;
    const double sample = (double)cb_row_sample_size(system, d);
    const double held_out = system->test == NULL ? 0 : (double)system->test->rows;
    const double rotation = 2 * (double)system->columns / (double)d;
    const double forms = general ? 8 : 5;
    costs[CB_STAGE_SAMPLE] = sample * rotation;
    costs[CB_STAGE_SNAPSHOTS] = sample * 30;
    costs[CB_STAGE_HELD_OUT_SNAPSHOT] = general ? 0 : held_out * (rotation + 1);
    costs[CB_STAGE_COUPLINGS] = (general ? 2e4 : 5e3) * building->context->ranks;
    costs[CB_STAGE_ROWS] = (double)system->rows * (rotation + forms + (general ? 6 : 3));
    costs[CB_STAGE_HELD_OUT_ROWS] = held_out * (rotation + forms);
}

void cb_building_report(const cb_building *building, cb_stage stage, double done) {
    double costs[CB_STAGES];
    estimate_costs(building, costs);
    double spent = 0;
    double total = 0;
    for (cb_stage each = 0; each < CB_STAGES; each++) {
        spent += each < stage ? costs[each] : 0;
        total += costs[each];
    }
    cb_progress(building->context,
                building->is_general ? "building the predictor's general model"
                                     : "building the predictor's model",
                (spent + done * costs[stage]) / total);
}

cb_tiles cb_building_tiles(const cb_building *building, cb_stage stage, size_t count) {
    const double d = (double)building->eigenbasis->dimension;
    double costs[CB_STAGES];
    estimate_costs(building, costs);
    return cb_tiles_of(building->context, count, CB_ROTATED_ROWS, costs[stage] * d * d);
}

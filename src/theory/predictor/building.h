/* The building of a model, as one task whose share done is about linear in time. */
#ifndef CB_THEORY_PREDICTOR_BUILDING_H
#define CB_THEORY_PREDICTOR_BUILDING_H

#include "theory/predictor/eigenbasis.h"
#include "theory/tiles.h"

/* In their order. */
typedef enum cb_stage {
    CB_STAGE_SAMPLE,
    CB_STAGE_SNAPSHOTS,
    CB_STAGE_HELD_OUT_SNAPSHOT,
    CB_STAGE_COUPLINGS,
    CB_STAGE_ROWS,
    CB_STAGE_HELD_OUT_ROWS,
    CB_STAGES
} cb_stage;

typedef struct cb_building {
    cb_context *context;
    const cb_eigenbasis *eigenbasis;
    bool is_general;
} cb_building;

/* Local. About how many rows the sample has over all ranks. */
size_t cb_row_sample_size(const cb_system *system, size_t dimension);

/* Local. Reports that a share of the stage is done. */
void cb_building_report(const cb_building *building, cb_stage stage, double done);

/* Local. The tiles of a stage that visits this rank's `count` rows once. */
cb_tiles cb_building_tiles(const cb_building *building, cb_stage stage, size_t count);

#endif

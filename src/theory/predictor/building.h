/* The building of a model, as one task whose share done is about linear in time. */
#ifndef CB_THEORY_PREDICTOR_BUILDING_H
#define CB_THEORY_PREDICTOR_BUILDING_H

#include "theory/predictor/eigenbasis.h"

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

/* Local. Reports that a share of the stage is done. Returns false after a signal. */
bool cb_building_goes_on(const cb_building *building, cb_stage stage, double done);

#endif

/* Snapshots: the shapes of M that the noise excites, found on a sample of the rows. */
#ifndef CB_THEORY_PREDICTOR_SNAPSHOTS_H
#define CB_THEORY_PREDICTOR_SNAPSHOTS_H

#include "theory/predictor/bands.h"

typedef struct cb_snapshots {
    cb_couplings layout; /* whole bands, with no couplings */
    size_t length;
    size_t count;
    double *values; /* count × length */
    cb_pool pool;
} cb_snapshots;

/* Collective. Those of SGD. Only rank 0 keeps the values. Release the pool even after a failure. */
cb_status cb_snapshots_take(cb_context *context, const cb_eigenbasis *eigenbasis,
                            cb_snapshots *snapshots);

/* Collective. Adds the modes that turn unstable under momentum. */
cb_status cb_snapshots_add_damped(cb_context *context, const cb_eigenbasis *eigenbasis,
                                  cb_snapshots *snapshots);

#endif

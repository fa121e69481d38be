/* Couplings: the few off-diagonal matrices that the model keeps beside the diagonal ones. */
#ifndef CB_THEORY_PREDICTOR_COUPLINGS_H
#define CB_THEORY_PREDICTOR_COUPLINGS_H

#include "theory/predictor/building.h"
#include "theory/predictor/snapshots.h"

/* Collective. The couplings live in `pool`. In a general model, each lies in one class of gaps. */
cb_status cb_couplings_choose(const cb_building *building, const cb_snapshots *snapshots,
                              cb_pool *pool, cb_couplings *couplings);

#endif

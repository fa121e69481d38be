#include "theory/predictor/snapshots.h"

#include "base/collective.h"
#include "theory/predictor/subspace.h"

#include <string.h>

enum {
    CHAINED = 7,
    SNAPSHOTS_OF_SGD = CHAINED + CB_PROBE_BATCHES
};

static const double CHAINS_SHARE = 0.45; /* of the time that those take */

/* The first powers of L⁻¹T on a diagonal matrix whose energy along each axis goes as λ^`slope`. */
typedef struct chain {
    double slope;
    size_t powers;
} chain;

/* From I, which makes up the loss's response to noise; from the same energy in every mode; and from
 * the slow modes, which the error ends in. They give CHAINED snapshots. */
static const chain CHAINS[] = {{1, 3}, {0, 2}, {-4, 2}};

/* Sets the start to such a diagonal matrix of norm 1, plus twice `mode` unless that is NULL. */
static cb_status set_start(cb_subspace *subspace, double slope, const double *mode) {
    cb_sample_noise *noise = subspace->noise;
    const size_t d = noise->building->eigenbasis->dimension;
    const double *lambda = noise->building->eigenbasis->lambda;
    double *start = memset(subspace->vectors[CB_START_SLOT], 0, noise->length * sizeof *start);
    for (cb_band_row at = cb_first_row(noise->layout); at.row < d; cb_next_row(&at)) {
        start[at.diagonal] = pow(lambda[at.row] / lambda[slope < 0 ? d - 1 : 0], slope / 2);
    }
    cb_normalise(start, noise->length, 1);
    if (mode == NULL) {
        cb_sample_diagonal_forms(noise, start, subspace->forms[CB_START_SLOT]);
    } else {
        cblas_daxpy((int)noise->length, 2, mode, 1, start, 1);
        cb_normalise(start, noise->length, 1);
        cb_sample_forms(noise, start, subspace->forms[CB_START_SLOT]);
    }
    return cb_subspace_add(subspace, CB_START_SLOT);
}

/* Fills the slots from `first` on. */
static cb_status take_chain(cb_subspace *subspace, chain c, size_t first) {
    cb_sample_noise *noise = subspace->noise;
    CB_TRY(set_start(subspace, c.slope, NULL));
    for (size_t slot = first, last = CB_START_SLOT; slot < first + c.powers; last = slot++) {
        cb_subspace_image(subspace, last, 1, 0, slot);
        cb_sample_forms(noise, subspace->vectors[slot], subspace->forms[slot]);
        CB_TRY(cb_subspace_add(subspace, slot));
    }
    return CB_OK;
}

/* The chains, and then the modes that turn unstable first. */
static cb_status take_undamped(cb_subspace *subspace) {
    size_t slot = CB_OWN_SLOTS;
    subspace->noise->share = CHAINS_SHARE / (2 * CHAINED);
    for (size_t k = 0; k < CB_LENGTH(CHAINS); slot += CHAINS[k++].powers) {
        CB_TRY(take_chain(subspace, CHAINS[k], slot));
    }
    double noise_growth = 0;
    for (int k = 0; k < CB_PROBE_BATCHES; k++) {
        /* The largest batch comes second. Its mode lies along the fast axes, and the others lie
         * between that one and the first. */
        const double batch = cb_probe_batch(k == 0 ? 0 : CB_PROBE_BATCHES - k, noise_growth);
        double growth = 0;
        CB_TRY(set_start(subspace, 4, NULL));
        CB_TRY(cb_subspace_find_mode(subspace, batch, (1 - CHAINS_SHARE) / CB_PROBE_BATCHES, slot++,
                                     &growth));
        noise_growth = k == 0 ? growth : noise_growth;
    }
    return CB_OK;
}

/* Damping hands the lead to other rows. It changes what a vector stands for, so each search starts
 * afresh, from the last mode. */
static cb_status take_damped(cb_subspace *subspace) {
    for (size_t k = 0; k < CB_PROBE_DAMPINGS; k++) {
        const size_t slot = CB_OWN_SLOTS + k;
        double growth = 0;
        subspace->noise->damping = cb_probe_damping((int)k);
        subspace->noise->share = 0;
        cb_subspace_clear(subspace);
        CB_TRY(set_start(subspace, 0, k == 0 ? NULL : subspace->vectors[slot - 1]));
        CB_TRY(cb_subspace_find_mode(subspace, 1, 1.0 / CB_PROBE_DAMPINGS, slot, &growth));
    }
    return CB_OK;
}

/* Those that every method needs. The loss of held-out rows reads the shape of their H, however
 * little the noise excites it. */
static cb_status take_first(cb_subspace *subspace) {
    const cb_sample_noise *noise = subspace->noise;
    CB_TRY(take_undamped(subspace));
    if (noise->building->eigenbasis->system->test != NULL) {
        double *snapshot = subspace->vectors[CB_OWN_SLOTS + SNAPSHOTS_OF_SGD];
        cb_held_out_image(noise, snapshot);
        cb_normalise(snapshot, noise->length, 1);
    }
    return cb_stop_if_signalled(noise->building->context);
}

static size_t first_count(const cb_eigenbasis *eigenbasis) {
    return SNAPSHOTS_OF_SGD + (eigenbasis->system->test != NULL ? 1U : 0U);
}

/* Fills in the snapshots from `first` to before `end`. */
static cb_status take_some(const cb_building *building, size_t first, size_t end,
                           cb_snapshots *snapshots) {
    cb_context *context = building->context;
    cb_pool pool = {0};
    cb_sample_noise noise;
    cb_subspace subspace;
    cb_status status =
        cb_sample_noise_open(building, &snapshots->layout, snapshots->length, &pool, &noise);
    if (status == CB_OK) {
        double *values = context->rank == 0 ? snapshots->values + first * snapshots->length : NULL;
        cb_subspace_take(&pool, &noise, values, end - first, &subspace);
        status = cb_pool_agree(context, &pool, "the predictor's basis");
    }
    if (status == CB_OK) {
        status = building->is_general ? take_damped(&subspace) : take_first(&subspace);
    }
    snapshots->count = end;
    cb_pool_release(&pool);
    return status;
}

cb_status cb_snapshots_take(cb_context *context, const cb_eigenbasis *eigenbasis,
                            cb_snapshots *snapshots) {
    *snapshots = (cb_snapshots){0};
    cb_pool *pool = &snapshots->pool;
    snapshots->layout.bands = CB_TAKE(pool, cb_band, eigenbasis->dimension);
    CB_TRY(cb_pool_agree(context, pool, "the predictor's basis"));
    snapshots->length = cb_bands_cut(eigenbasis, &snapshots->layout);
    snapshots->values =
        CB_TAKE(pool, double, context->rank == 0 ? CB_SNAPSHOTS * snapshots->length : 0);
    CB_TRY(cb_pool_agree(context, pool, "the predictor's basis"));
    return take_some(&(cb_building){context, eigenbasis, false}, 0, first_count(eigenbasis),
                     snapshots);
}

cb_status cb_snapshots_add_damped(cb_context *context, const cb_eigenbasis *eigenbasis,
                                  cb_snapshots *snapshots) {
    const size_t first = first_count(eigenbasis);
    return take_some(&(cb_building){context, eigenbasis, true}, first, first + CB_PROBE_DAMPINGS,
                     snapshots);
}

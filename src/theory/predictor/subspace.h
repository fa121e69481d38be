/* The search for the modes that turn unstable on the sample. Each step takes the best mode in the
 * span of all the snapshots so far, of the last two modes and of the residual. The forms of those
 * are kept, so a mode that earlier work has nearly found costs half a product with L⁻¹T. */
#ifndef CB_THEORY_PREDICTOR_SUBSPACE_H
#define CB_THEORY_PREDICTOR_SUBSPACE_H

#include "theory/predictor/sample_noise.h"

/* The slots of the search's own vectors. The snapshots follow them. */
enum {
    CB_START_SLOT = 0, /* and then the residual */
    CB_OWN_SLOTS = 3,
    CB_SLOTS = CB_OWN_SLOTS + CB_SNAPSHOTS,
    CB_INNER_PRODUCTS = 4
};

typedef struct cb_subspace {
    cb_sample_noise *noise;
    double *vectors[CB_SLOTS];
    double *forms[CB_SLOTS];
    size_t count; /* up to the last slot in use */
    double products[CB_INNER_PRODUCTS][CB_SLOTS][CB_SLOTS];
    double *scratch;
} cb_subspace;

/* Local. Makes an empty subspace over `count` snapshots, which it takes too where they are NULL.
 * The caller checks the pool. */
void cb_subspace_take(cb_pool *pool, cb_sample_noise *noise, double *snapshots, size_t count,
                      cb_subspace *subspace);

/* Local. Empties it, but leaves the vectors as they are. */
void cb_subspace_clear(cb_subspace *subspace);

/* Collective. Takes in the vector and the forms that are in a slot. */
cb_status cb_subspace_add(cb_subspace *subspace, size_t slot);

/* Collective. Sets the vector in `slot` to (L⁻¹Q − shift) times that in `from`, with norm 1.
 * Returns the norm that it had. */
double cb_subspace_image(const cb_subspace *subspace, size_t from, double batch, double shift,
                         size_t slot);

/* Collective. Puts the top eigenvector of L⁻¹Q at this batch in a slot, and its
 * eigenvalue in `growth`. The start's slot must be in use. The search counts for `share` of the
 * snapshots' stage. */
cb_status cb_subspace_find_mode(cb_subspace *subspace, double batch, double share, size_t slot,
                                double *growth);

#endif

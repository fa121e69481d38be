/* How vectors are spread over the eigenvalues of H, by Lanczos quadrature (Golub and Meurant,
 * "Matrices, Moments and Quadrature with Applications", 2010). H is never formed. */
#ifndef CB_THEORY_PREDICTOR_QUADRATURE_H
#define CB_THEORY_PREDICTOR_QUADRATURE_H

#include "data/system.h"

enum {
    CB_MOST_NODES = 128
};

/* Σ weights·f(nodes) is about the sum over the vectors of vᵀf(H)v. */
typedef struct cb_quadrature {
    size_t count;
    double nodes[CB_MOST_NODES];
    double weights[CB_MOST_NODES];
    bool is_eigenvalue[CB_MOST_NODES]; /* or else it stands for several */
} cb_quadrature;

typedef struct cb_spread {
    const double *vectors; /* count × columns, the same on every rank */
    size_t count;
    int loss_power; /* weights times the nodes to this power make up a loss */
    double done_before;
    double share; /* of the progress */
} cb_spread;

/* Collective. Every rank gets the same bits. It takes a pass over the shard for each node, and adds
 * nodes until they no longer change how that loss would fall. */
cb_status cb_find_quadrature(cb_context *context, const cb_system *system, const cb_spread *spread,
                             cb_quadrature *rule);

#endif

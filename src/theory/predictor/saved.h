/* The dear parts of a predictor in a tree, so that a resumed command need not make them again. What
 * is missing or damaged there is simply not loaded. Local. */
#ifndef CB_THEORY_PREDICTOR_SAVED_H
#define CB_THEORY_PREDICTOR_SAVED_H

#include "theory/predictor/estimate.h"

/* A reduced model and its mean. */
void cb_save_model(cb_node *store, const char *key, const cb_model *model, const cb_mean *mean);

/* Fills a mean that was just taken. Returns whether it did. Release the model's pool either way. */
bool cb_load_model(const cb_node *store, const char *key, cb_model *model, cb_mean *mean);

void cb_save_spectrum(cb_node *store, const cb_spectrum *spectrum);
bool cb_load_spectrum(const cb_node *store, cb_spectrum *spectrum);

#endif

/* The columns whose values are categories: those of --encode, and y under --one-hot. Each is read
 * as one column of numbers. Where it has names, a cell is its name's position among the sorted
 * words; where it has only numbers, there are no words and a cell is its number. */
#ifndef CB_DATA_CATEGORIES_H
#define CB_DATA_CATEGORIES_H

#include "data/shard.h"
#include "data/vocabulary.h"

/* All zeros is none. */
typedef struct cb_categories {
    size_t *places;       /* the encoded columns of X, rising */
    cb_vocabulary *words; /* of each of those */
    size_t count;
    const char **names; /* of every column of X, if any is encoded */
    bool has_classes;
    cb_vocabulary classes;
    cb_pool pool;
} cb_categories;

/* Collective; ranks fail together. Takes a copy of these rising places. */
cb_status cb_mark_encoded(cb_context *context, const size_t *places, size_t count,
                          cb_categories *categories);

/* Local. The words of a column of X, or NULL unless it is encoded. */
cb_vocabulary *cb_words_at(const cb_categories *categories, size_t place);

/* Local. Whether these rising places are the encoded ones. */
bool cb_encodes_just(const cb_categories *categories, const size_t *places, size_t count);

/* Collective; ranks fail together. Turns the codes that a reader left in X and y into the cells
 * described above. Held-out rows from `source` pass the `training` rows' categories, and then keep
 * their words wherever those have names; others pass NULL. */
cb_status cb_settle_categories(cb_context *context, const char *source,
                               const cb_categories *training, cb_categories *categories, cb_rows *x,
                               cb_rows *y);

/* Local. These say that a column has more than CB_MAX_CATEGORIES values. */
cb_status cb_refuse_many_values(cb_context *context, const char *source, const char *column);
cb_status cb_refuse_many_classes(cb_context *context);

/* Local. */
void cb_categories_release(cb_categories *categories);

#endif

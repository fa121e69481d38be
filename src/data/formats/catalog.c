#include "data/formats/catalog.h"

#include <string.h>

void cb_catalog_add(cb_catalog *catalog, const char *name, const cb_extents *extents) {
    size_t long_sides = extents == NULL ? 2 : 0;
    bool is_empty = false;
    for (size_t d = 0; extents != NULL && d < extents->count; d++) {
        long_sides += extents->sizes[d] > 1;
        is_empty = is_empty || extents->sizes[d] == 0;
    }
    const char *y = catalog->source->y_dataset;
    if (long_sides == 0 || is_empty || (y != NULL && strcmp(y + strspn(y, "/"), name) == 0)) {
        return;
    }
    if (catalog->arrays++ == 0) {
        catalog->first_array = cb_pool_text(&catalog->source->pool, name);
    }
    if (long_sides > 1 && catalog->matrices++ == 0) {
        catalog->first_matrix = cb_pool_text(&catalog->source->pool, name);
    }
    char shape[CB_NOTE_SIZE] = "";
    if (extents != NULL) {
        cb_extents_append(shape, sizeof shape, extents);
    }
    const size_t size = sizeof catalog->listing;
    cb_text_append(catalog->listing, size, "%s%.200s (%s)", catalog->arrays > 1 ? ", " : "", name,
                   extents != NULL ? shape : "not an array");
    if (strlen(catalog->listing) == size - 1) {
        memcpy(catalog->listing + size - sizeof "...", "...", sizeof "...");
    }
}

const char *cb_dataset_option(const cb_source *source) {
    return source->is_test ? (source->is_y ? "--test-y-dataset" : "--test-dataset")
                           : (source->is_y ? "--y-dataset" : "--dataset");
}

/* X is the only matrix among any number of vectors. y is never guessed among several arrays. */
cb_status cb_catalog_choose(cb_context *context, const cb_catalog *catalog, const char **name) {
    cb_source *source = catalog->source;
    CB_TRY(cb_pool_check(context, &source->pool, "the names in a file"));
    *name = source->dataset != NULL ? source->dataset
            : catalog->arrays == 1  ? catalog->first_array
                                    : catalog->first_matrix;
    if (source->dataset == NULL && catalog->arrays == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s has no %s that is an array of real numbers; a table of records must be "
                       "saved as a plain matrix",
                       source->path, catalog->noun);
    }
    if (source->dataset == NULL && catalog->arrays > 1 &&
        (catalog->matrices != 1 || source->is_y)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s has several numeric %ss; choose with %s among %s", source->path,
                       catalog->noun, cb_dataset_option(source), catalog->listing);
    }
    cb_text_append(source->note, CB_NOTE_SIZE, "%s '%.200s', ", catalog->noun, *name);
    return CB_OK;
}

cb_status cb_catalog_refuse(cb_context *context, const cb_catalog *catalog, const char *name,
                            const char *what) {
    return cb_fail(context, CB_ERROR_INPUT, "%s: '%s' is %s; the numeric %ss are: %s",
                   catalog->source->path, name, what, catalog->noun,
                   catalog->arrays > 0 ? catalog->listing : "none");
}

void cb_catalog_note_guess(const cb_catalog *catalog) {
    if (catalog->source->dataset == NULL && catalog->arrays > 1) {
        cb_text_append(catalog->source->note, CB_NOTE_SIZE, "; the only matrix among %.600s",
                       catalog->listing);
    }
}

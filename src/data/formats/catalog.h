/* The arrays in a file that holds several by name, and the choice of one. All local. */
#ifndef CB_DATA_FORMATS_CATALOG_H
#define CB_DATA_FORMATS_CATALOG_H

#include "data/formats/array.h"

typedef struct cb_catalog {
    cb_source *source;
    const char *noun; /* "dataset" */
    size_t arrays;
    size_t matrices;
    const char *first_array;
    const char *first_matrix;
    char listing[CB_MESSAGE_SIZE - 1024]; /* with their shapes */
} cb_catalog;

/* Without `extents`, it is something that cannot be read but may be the matrix that is meant. */
void cb_catalog_add(cb_catalog *catalog, const char *name, const cb_extents *extents);

/* The array that the user named, or else the only one that can be meant. Begins the note. */
cb_status cb_catalog_choose(cb_context *context, const cb_catalog *catalog, const char **name);

/* Refuses the array of this name, which is `what`: "not there". */
cb_status cb_catalog_refuse(cb_context *context, const cb_catalog *catalog, const char *name,
                            const char *what);

/* Ends the note, if the array was one of several and not named. */
void cb_catalog_note_guess(const cb_catalog *catalog);

/* The option that names the source's array. */
const char *cb_dataset_option(const cb_source *source);

#endif

/* Arrays of binary numbers with any number of dimensions: one row for each first index. */
#ifndef CB_DATA_FORMATS_ARRAY_H
#define CB_DATA_FORMATS_ARRAY_H

#include "data/formats/numbers.h"
#include "data/formats/sink.h"

enum {
    CB_MAX_DIMENSIONS = 32
};

typedef struct cb_extents {
    size_t count;
    uint64_t sizes[CB_MAX_DIMENSIONS];
} cb_extents;

/* Local. Adds "60000 x 28 x 28" to a string. */
void cb_extents_append(char *text, size_t size, const cb_extents *extents);

/* Local. Sets the source's rows and columns. Refuses a lone number, and sizes past the limits. */
cb_status cb_extents_apply(cb_context *context, const cb_extents *extents, cb_source *source);

/* An array that follows a header, alone or between others. */
typedef struct cb_array {
    cb_number_type number;
    cb_extents extents;
    bool is_column_major; /* the first index runs fastest */
    int64_t bytes_before; /* of other arrays */
    int64_t bytes_after;
} cb_array;

/* Local. Reads a piece of a header, which must be there in full. */
cb_status cb_array_read_header(cb_context *context, cb_source *source, void *bytes, size_t size);

/* Local. Ends a format's `open`, with the stream at the end of the header. */
cb_status cb_array_open(cb_context *context, cb_source *source, const cb_array *array);

/* Local. A format's `read`. */
cb_status cb_array_read(cb_context *context, cb_source *source, cb_sink *sink);

#endif

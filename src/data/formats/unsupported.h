/* The formats that are not read, so that a refusal can name them and say how to convert. */
#ifndef CB_DATA_FORMATS_UNSUPPORTED_H
#define CB_DATA_FORMATS_UNSUPPORTED_H

#include "data/formats/format.h"

/* Local. Refuses, by name, a file in a known format that is not read, any other binary file, and a
 * zip archive of several files. The head is as for cb_format.recognise. */
cb_status cb_refuse_unsupported(cb_context *context, const cb_source *source, const char *head,
                                size_t size);

/* Local. Octave's text save of one full matrix passes for a table. This gives its rows, -1 for any
 * other of Octave's text saves, and 0 for any other file. */
int64_t cb_octave_rows(const cb_source *source, const char *head);

cb_status cb_refuse_octave(cb_context *context, const cb_source *source);

#endif

/* The bytes of a regular file, unpacked if it is gzip, bzip2, xz or zstd. Joined streams read as
 * one, and a damaged one is an error. A zip archive gives one of its members, at first the first.
 * Nothing here is collective, and every failure names the file. */
#ifndef CB_DATA_FORMATS_STREAM_H
#define CB_DATA_FORMATS_STREAM_H

#include "base/context.h"
#include "data/options.h"

typedef struct cb_stream cb_stream;

/* `path` must outlive the stream. Refuses folders, pipes and devices. */
cb_status cb_stream_open(cb_context *context, const char *path, cb_stream **stream);

/* Harmless on NULL. */
void cb_stream_close(cb_stream **stream);

/* The files in a zip archive, less hidden ones; none in any other stream. */
cb_names cb_stream_members(const cb_stream *stream);

/* Goes to the start of one of those. */
cb_status cb_stream_enter(cb_stream *stream, size_t member);

/* "gzip", "bzip2", "xz", "zstd", "zip", or NULL for a plain file. */
const char *cb_stream_compression(const cb_stream *stream);

/* The length of a plain file; -1 for a compressed one. */
int64_t cb_stream_size(const cb_stream *stream);

/* The same, but for a zip archive the length of the present member. */
int64_t cb_stream_length(const cb_stream *stream);

/* The offset of the next byte to be read, counted in unpacked bytes. */
int64_t cb_stream_tell(const cb_stream *stream);

/* How far into a compressed file the unpacking has come, from 0 to 1. */
double cb_stream_share_unpacked(const cb_stream *stream);

/* `*got` is less than `size` only at the end. There is no buffer here, so read large pieces. After
 * a signal it fails with CB_STOPPED, as a seek that unpacks does. */
cb_status cb_stream_read(cb_stream *stream, void *bytes, size_t size, size_t *got);

/* Stops at the end if `offset` lies past it. Free in a plain file. A compressed one is unpacked up
 * to `offset`, from its start if that lies behind; its checksums are only sure to have been checked
 * once some rank has reached the end, which a seek to INT64_MAX does. */
cb_status cb_stream_seek(cb_stream *stream, int64_t offset);

/* Damage mostly shows as nonsense in the unpacked bytes before a checksum tells of it. This reads
 * on for a bounded stretch, and fails if it meets damage that was not yet reported. */
cb_status cb_stream_look_for_damage(cb_stream *stream);

#endif

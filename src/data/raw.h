/* A system as it was read or generated, before preprocessing, and the steps that make it. All are
 * collective unless they say otherwise, and ranks fail together. */
#ifndef CB_DATA_RAW_H
#define CB_DATA_RAW_H

#include "data/options.h"
#include "data/shard.h"
#include "data/system.h"

typedef struct cb_raw_system {
    cb_shard x;
    cb_shard y; /* dense doubles; without columns when planted */
    uint64_t checksum;
    cb_node *description; /* borrowed; each step adds what it knows */
} cb_raw_system;

/* Takes the memory for the planned `x` and, unless `outputs` is 0, for y. */
cb_status cb_raw_allocate(cb_context *context, const cb_data_options *options, size_t outputs,
                          cb_raw_system *raw);

/* Sets the checksum, and tells whether every value is finite. */
cb_status cb_raw_checksum(cb_context *context, cb_raw_system *raw, bool *is_finite);

/* Local. Whether a source names a generator. */
bool cb_is_generator(const char *source);

cb_status cb_generate(cb_context *context, const cb_data_options *options, cb_raw_system *raw);

cb_status cb_read_files(cb_context *context, const cb_data_options *options, cb_raw_system *raw);

/* Turns a y of class numbers into one output for each class. */
cb_status cb_make_one_hot(cb_context *context, cb_raw_system *raw);

cb_status cb_warn_of_classes(cb_context *context, const cb_raw_system *raw);

/* Makes `system` of the raw rows, which it changes in place only where an option asks. Refuses a
 * system that is all zero or out of range. */
cb_status cb_preprocess(cb_context *context, const cb_data_options *options,
                        const cb_raw_system *raw, cb_system *system);

#endif

/* What the fuzz targets share. */
#ifndef CB_TESTS_FUZZ_HARNESS_H
#define CB_TESTS_FUZZ_HARNESS_H

#include "data/formats/format.h"

/* Each target defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Loads the bytes as a file, if `format` is NULL or recognises them, with options that depend on
 * their number. Aborts if a refusal has no message, or a value that was accepted is not finite. */
int fuzz_format(const cb_format *format, const uint8_t *bytes, size_t size);

#endif

/* Zip archives, of a table or of arrays, and whatever else they turn into. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    return fuzz_format(NULL, bytes, size);
}

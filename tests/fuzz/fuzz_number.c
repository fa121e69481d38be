/* Whatever the number parser accepts must be the very double that strtod makes of it. */
#include "harness.h"

#include "data/formats/text/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *text = (const char *)bytes;
    double value = 0;
    const char *end = cb_scan_number(text, text + size, '.', &value);
    if (end == NULL) {
        return 0;
    }
    char *copy = strndup(text, (size_t)(end - text));
    if (copy == NULL) {
        abort();
    }
    char *fortran = strpbrk(copy, "dD");
    if (fortran != NULL) {
        *fortran = 'e';
    }
    char *rest = NULL;
    const double expected = strtod(copy, &rest);
    if (*rest != '\0' || value != expected || !signbit(value) != !signbit(expected)) {
        abort();
    }
    free(copy);
    return 0;
}

#include "base/random.h"

#include <math.h>

/* Box and Muller's transform rejects nothing, so each pair has a counter of its own. */
void cb_random_gaussians(uint64_t key, uint64_t vector, double *values, size_t count) {
    for (size_t i = 0; i < count; i += 2) {
        const cb_random_words words = cb_philox(key, i / 2, vector);
        const double radius = sqrt(-2 * log(cb_uniform(words.low)));
        const double angle = 2 * M_PI * cb_uniform(words.high);
        const double cosine = cos(angle);
        const double sine = sin(angle);
        values[i] = radius * cosine;
        if (i + 1 < count) {
            values[i + 1] = radius * sine;
        }
    }
}

#include "theory/tiles.h"

#include "base/collective.h"

/* Of a rank, which take some tenths of a second. */
static const double FLOPS_BETWEEN_LOOKS = 1e10;

cb_tiles cb_tiles_of(const cb_context *context, size_t count, size_t most_rows, double flops) {
    return (cb_tiles){.context = context,
                      .count = count,
                      .most_rows = most_rows,
                      .looks = (size_t)(flops / context->ranks / FLOPS_BETWEEN_LOOKS)};
}

bool cb_next_tile(cb_tiles *tiles) {
    tiles->first += tiles->rows;
    tiles->rows = cb_smaller(tiles->count - tiles->first, tiles->most_rows);
    const bool ends = tiles->rows == 0 || cb_is_signalled(tiles->context);
    tiles->done = ends ? 1 : (double)tiles->first / (double)tiles->count;
    while (tiles->looks_taken < (size_t)(tiles->done * (double)tiles->looks)) {
        tiles->looks_taken++;
        if (cb_any(tiles->context, cb_is_signalled(tiles->context))) {
            return false;
        }
    }
    return !ends;
}

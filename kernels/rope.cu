// Turns pairs of values by their position's angles, in place, a pair to a thread. Moves
// 8 bytes a value.
#include "matrix.cuh"

struct RopeArgs {
    Matrix x, angles;
    Divisor pairs_per_row, pairs_per_head, positions;
};

KERNEL void rope(RopeArgs a) {
    const auto [row, pair] = thread_cell(a.pairs_per_row, 1);
    if (row >= a.x.rows) return;
    const int half = a.pairs_per_head.value, i = a.pairs_per_head.remainder(pair);
    const float* const angle = a.angles.row(a.positions.remainder(row)) + i;
    float* const x = a.x.row(row) + 2 * pair - i;
    const float cosine = angle[0], sine = angle[half], first = x[0], second = x[half];
    x[0] = fmaf(first, cosine, -second * sine);
    x[half] = fmaf(second, cosine, first * sine);
}

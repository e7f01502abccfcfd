// Multiplies each column by its factor. Moves 8 bytes a value.
#include "matrix.cuh"

struct ScaleColumnsArgs {
    Matrix y, x;
    Divisor quads_per_row;
    float* factors;
};

KERNEL void scale_columns(ScaleColumnsArgs a) {
    const auto [row, col] = thread_cell(a.quads_per_row, 4);
    if (row >= a.y.rows) return;
    Floats values = a.x.load(row, col);
    const Floats factors = as_row(a.factors, a.x.cols).load(0, col);
    for (int i = 0; i < 4; i++) values[i] *= factors[i];
    a.y.store(row, col, values);
}

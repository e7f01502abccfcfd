// Copies rows of a table to Y, or adds them to it. Moves 8 or 12 bytes a value.
#include "matrix.cuh"

struct GatherArgs {
    Matrix y, table;
    Divisor quads_per_row;
    const int* indices;
    bool add;
};

KERNEL void gather(GatherArgs a) {
    const auto [row, col] = thread_cell(a.quads_per_row, 4);
    if (row >= a.y.rows) return;
    Floats values = a.table.load(a.indices[row], col);
    if (a.add) {
        const Floats y = a.y.load(row, col);
        for (int i = 0; i < 4; i++) values[i] += y[i];
    }
    a.y.store(row, col, values);
}

// Σ|x|, Σx² and max|x| of each column of X, or of X - Minus. Reads 4 or 8 bytes a value.
#include "matrix.cuh"
#include "reduce.cuh"

struct ColumnSums {
    double abs, squares, peak;

    DEVICE static ColumnSums none() { return {}; }
    DEVICE void merge(const ColumnSums& o) { abs += o.abs, squares += o.squares, peak = fmax(peak, o.peak); }
};

struct SumColumnsArgs {
    Plan plan;  // a set is a column
    Matrix x, minus;
    Store<ColumnSums> store;
};

// A thread goes down one column, and takes every partials_per_set-th row.
KERNEL void sum_columns(SumColumnsArgs a) {
    const auto [part, col] = thread_cell(a.plan.layout.sets, 1);
    const int parts = a.plan.partials_per_set;
    if (part >= parts) return;
    constexpr int in_flight = 8;
    ColumnSums sums = {};
#pragma unroll 1
    for (i64 first = part; first < a.x.rows; first += in_flight * parts) {
        float x[in_flight] = {}, minus[in_flight] = {};
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const i64 row = first + i * parts;
            if (row < a.x.rows) x[i] = a.x.row(row)[col];
            if (row < a.minus.rows) minus[i] = a.minus.row(row)[col];
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const double magnitude = fabsf(x[i] - minus[i]);
            sums.merge({magnitude, magnitude * magnitude, magnitude});
        }
    }
    static_cast<ColumnSums*>(a.plan.partials)[thread_index()] = sums;
}

KERNEL void __launch_bounds__(max_block_size) sum_columns_finish(SumColumnsArgs a) { finish<ColumnSums>(a.plan, a.store); }

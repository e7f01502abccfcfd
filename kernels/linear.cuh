// The arguments of Y = alpha * X·Wᵀ + bias, and its last step.
#pragma once
#include "matrix.cuh"

struct LinearArgs {
    Matrix y, x, w;
    float* bias;
    float alpha;
    bool add;

    // Where the tiles are too few to fill the card, several blocks share one. Each takes a
    // stretch of X's columns, and writes to its own run of y.rows rows.
    int splits, split_length;
    Divisor quads_per_row;  // of Y

    // write puts the products for four columns of up to Rows rows in Y.
    template <int Rows>
    DEVICE void write(const Matrix& to, int row, int col, const Floats (&products)[Rows]) const {
        if (col >= to.cols) return;
        const Floats offset = bias ? as_row(bias, to.cols).load(0, col) : Floats{};
        Floats values[Rows];  // loaded together, so that the waits overlap
#pragma unroll
        for (int i = 0; i < Rows; i++) values[i] = add && row + i < to.rows ? to.load(row + i, col) : Floats{};
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            for (int j = 0; j < 4; j++) values[i][j] += fmaf(alpha, products[i][j], offset[j]);
            if (row + i < to.rows) to.store(row + i, col, values[i]);
        }
    }
};

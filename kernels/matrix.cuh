// What the kernels of device.MatrixKernels share. They need not match the CPU bit for
// bit, so they call fmaf and the card's exponential. Their sums still have a fixed order.
#pragma once
#include "walk.cuh"

using Floats = Values<float, 4>;

// Matrix is device.Matrix.
struct Matrix {
    float* data;  // null if the matrix was left out
    i64 stride;
    int rows, cols;

    DEVICE float* row(int i) const { return data + i * stride; }
    DEVICE Matrix window(int top, int height, int left, int width) const { return {row(top) + left, stride, height, width}; }

    // aligned reports whether every row begins on a quad.
    DEVICE bool aligned() const { return (u64(data) / 4 | stride) % 4 == 0; }

    // load and store take four values from a column that four divides. Those past
    // the row's end load as 0, and are not stored.
    DEVICE Floats load(int i, int j) const { return quad(j).load(row(i)); }
    DEVICE void store(int i, int j, const Floats& values) const { quad(j).store(row(i), values); }
    DEVICE Single quad(int j) const { return {j, 0, min(cols - j, 4), aligned()}; }
};

// as_row sees a vector as a matrix.
DEVICE Matrix as_row(float* values, int count) { return {values, 0, 1, count}; }

// Cell is a place in a matrix.
struct Cell {
    int row, col;
};

// thread_cell deals out the rows in order, to per_row threads that take width columns each.
DEVICE Cell thread_cell(const Divisor& per_row, int width) {
    const i64 row = per_row.quotient(thread_index());
    return {int(row), int(thread_index() - row * per_row.value) * width};
}

DEVICE int lane() { return threadIdx.x % warp_size; }
DEVICE int warp() { return threadIdx.x / warp_size; }

// In a product a warp's lanes form 4 rows of 8. Neighbours share a row or a column,
// which halves the cost of their 16-byte reads of shared memory.
constexpr int lane_rows = 4, lane_cols = 8;
constexpr int lane_col_bits = 0b01101;
DEVICE int lane_row() { return (lane() >> 1 & 1) | (lane() >> 3 & 2); }
DEVICE int lane_col() { return (lane() & 1) | (lane() >> 1 & 6); }

struct Sum {
    template <class T>
    DEVICE T operator()(T a, T b) const { return a + b; }
};

struct Max {
    template <class T>
    DEVICE T operator()(T a, T b) const { return max(a, b); }
};

// across_lanes combines the values of the lanes that differ only in Bits, and gives each the result.
template <int Bits = warp_size - 1, class T, class Combine>
DEVICE T across_lanes(T value, Combine combine) {
#pragma unroll
    for (int bit = 1; bit < warp_size; bit *= 2) {
        if (Bits & bit) value = combine(value, __shfl_xor_sync(~0u, value, bit));
    }
    return value;
}

// across_block does so for a block, whose number of warps is a power of two.
template <class T, class Combine>
DEVICE T across_block(T value, Combine combine) {
    __shared__ T warps[max_block_size / warp_size];
    const int count = blockDim.x / warp_size;
    value = across_lanes(value, combine);
    if (lane() == 0) warps[warp()] = value;
    __syncthreads();
    value = warps[lane() & (count - 1)];
    __syncthreads();
#pragma unroll 1
    for (int bit = 1; bit < count; bit *= 2) value = combine(value, __shfl_xor_sync(~0u, value, bit));
    return value;
}

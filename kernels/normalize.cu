// RMS or layer normalization, a row to a block. Moves 8 bytes a value: the row stays in
// the cache between the passes.
#include "matrix.cuh"

struct NormalizeArgs {
    Matrix y, x;
    float *weight, *bias;
    float epsilon;
    bool center;
};

// row_mean averages term over the block's row.
template <class Term>
DEVICE float row_mean(const Matrix& x, Term term) {
    float sum = 0;
    for (int col = 4 * threadIdx.x; col < x.cols; col += 4 * blockDim.x) {
        const Floats values = x.load(blockIdx.x, col);
        for (int i = 0; i < 4; i++) sum += col + i < x.cols ? term(values[i]) : 0;
    }
    return across_block(sum, Sum()) / x.cols;
}

KERNEL void __launch_bounds__(max_block_size) normalize(NormalizeArgs a) {
    const float mean = a.center ? row_mean(a.x, [](float x) { return x; }) : 0;
    const float gain = 1 / sqrtf(row_mean(a.x, [&](float x) { return (x - mean) * (x - mean); }) + a.epsilon);
    for (int col = 4 * threadIdx.x; col < a.x.cols; col += 4 * blockDim.x) {
        Floats values = a.x.load(blockIdx.x, col);
        const Floats weight = as_row(a.weight, a.x.cols).load(0, col);
        const Floats bias = a.bias ? as_row(a.bias, a.x.cols).load(0, col) : Floats{};
        for (int i = 0; i < 4; i++) values[i] = fmaf((values[i] - mean) * gain, weight[i], bias[i]);
        a.y.store(blockIdx.x, col, values);
    }
}

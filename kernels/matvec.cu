// Y = alpha * X·Wᵀ + bias for a few rows of X, as in generating text. Reads W once.
//
// A warp takes one row of W and two of X.
#include "linear.cuh"

KERNEL void __launch_bounds__(block_size, 4) matvec(LinearArgs a) {
    const u32 pairs = (a.y.rows + 1) / 2;
    const int row = blockIdx.x % pairs * 2, col = blockIdx.x / pairs * (blockDim.x / warp_size) + warp();
    if (col >= a.y.cols) return;
    const float *w = a.w.row(col), *x[] = {a.x.row(row), a.x.row(min(row + 1, a.x.rows - 1))};
    float sums[2] = {};

    const int in_quads = a.w.aligned() && a.x.aligned() ? a.x.cols & ~3 : 0;
    constexpr int in_flight = 4, step = 4 * warp_size;
#pragma unroll 1
    for (int first = 4 * lane(); first < in_quads; first += in_flight * step) {
        Floats weights[in_flight] = {}, inputs[in_flight][2] = {};
#pragma unroll
        for (int n = 0; n < in_flight; n++) {
            const int k = first + n * step;
            if (k < in_quads) load_quad(&weights[n][0], w + k), load_quad(&inputs[n][0][0], x[0] + k), load_quad(&inputs[n][1][0], x[1] + k);
        }
#pragma unroll
        for (int n = 0; n < 4 * in_flight; n++) {
            for (int i = 0; i < 2; i++) sums[i] = fmaf(inputs[n / 4][i][n % 4], weights[n / 4][n % 4], sums[i]);
        }
    }
#pragma unroll 4
    for (int k = in_quads + lane(); k < a.x.cols; k += warp_size) {
        for (int i = 0; i < 2; i++) sums[i] = fmaf(x[i][k], w[k], sums[i]);
    }

    for (float& sum : sums) sum = across_lanes(sum, Sum());
    if (lane() >= 2 || row + lane() >= a.y.rows) return;
    float& y = a.y.row(row + lane())[col];
    y = (a.add ? y : 0) + fmaf(a.alpha, lane() ? sums[1] : sums[0], a.bias ? a.bias[col] : 0);
}

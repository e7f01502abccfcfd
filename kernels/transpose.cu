// Y = Xᵀ. Moves 8 bytes a value, through a square in shared memory, so that a warp both
// reads and writes along a row.
#include "matrix.cuh"

struct TransposeArgs {
    Matrix y, x;
};

KERNEL void transpose(TransposeArgs a) {
    constexpr int side = warp_size, warps = block_size / warp_size;
    __shared__ float square[side][side + 1];  // the spare column spreads a column over the banks
    const u32 across = (a.x.cols + side - 1) / side;
    const int top = blockIdx.x / across * side, left = blockIdx.x % across * side;
#pragma unroll
    for (int n = 0; n < side; n += warps) {
        const int i = n + warp();
        square[i][lane()] = a.x.row(min(top + i, a.x.rows - 1))[min(left + lane(), a.x.cols - 1)];
    }
    __syncthreads();
#pragma unroll
    for (int n = 0; n < side; n += warps) {
        const int i = n + warp();
        if (left + i < a.y.rows && top + lane() < a.y.cols) a.y.row(left + i)[top + lane()] = square[lane()][i];
    }
}

// The fast Walsh-Hadamard transform of each run of a row, in place. Moves 8 bytes a value.
//
// A block takes 1024 consecutive values, which are a whole number of runs.
#include "matrix.cuh"

struct HadamardArgs {
    Matrix x;
    Divisor cols;
    int size;
    float scale;  // 1/√size
};

KERNEL void hadamard(HadamardArgs a) {
    constexpr int own = 4;
    __shared__ float values[own * block_size];
    float* places[own];
#pragma unroll
    for (int n = 0; n < own; n++) {
        const i64 index = (i64(blockIdx.x) * own + n) * block_size + threadIdx.x, row = a.cols.quotient(index);
        places[n] = row < a.x.rows ? a.x.row(row) + (index - row * a.cols.value) : nullptr;
        values[n * block_size + threadIdx.x] = places[n] ? *places[n] : 0;
    }
    __syncthreads();
#pragma unroll 1
    for (int distance = 1; distance < a.size; distance *= 2) {
        for (int n = 0; n < own / 2; n++) {
            const int pair = n * block_size + threadIdx.x, i = 2 * pair - (pair & (distance - 1));
            const float left = values[i], right = values[i + distance];
            values[i] = left + right, values[i + distance] = left - right;
        }
        __syncthreads();
    }
#pragma unroll
    for (int n = 0; n < own; n++) {
        if (places[n]) *places[n] = values[n * block_size + threadIdx.x] * a.scale;
    }
}

// The arguments of causal attention, and a block's share of them.
//
// Both kernels take the softmax online (Milakov and Gimelshein, 2018): a query's weights
// are relative to its highest score so far, and its sums shrink when a higher one comes.
#pragma once
#include "matrix.cuh"

// Head is one head of one sequence.
struct Head {
    Matrix y, q, k, v;

    DEVICE int last_key(int query) const { return k.rows - q.rows + query; }
};

struct AttentionArgs {
    Matrix y, q, k, v;
    int head_size, sequences;
    int heads, group;   // of the queries: all, and those that share a head of the keys
    int queries, keys;  // of a sequence
    float scale;        // log₂e / √head_size, for exp2f

    // Neighbouring blocks take the same queries of different heads.
    DEVICE Head head() const {
        const int number = blockIdx.x % heads, sequence = blockIdx.x / heads % sequences;
        const auto cut = [&](const Matrix& m, int rows, int head) { return m.window(sequence * rows, rows, head * head_size, head_size); };
        return {cut(y, queries, number), cut(q, queries, number), cut(k, keys, number / group), cut(v, keys, number / group)};
    }

    // part numbers a head's blocks. The last queries see the most keys, so they start first.
    DEVICE int part() const { return (gridDim.x - 1 - blockIdx.x) / (heads * sequences); }
};

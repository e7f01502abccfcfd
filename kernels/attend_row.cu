// Causal attention for a few queries, as in generating text. Reads K and V once for each.
//
// A block takes one query of one head. Its warps share the keys, and a warp's lanes the
// values of a head.
#include "attention.cuh"

constexpr int warps = 16, max_head_size = 256;

KERNEL void __launch_bounds__(warps* warp_size, 1) attend_row(AttentionArgs a) {
    constexpr int own = max_head_size / warp_size, in_flight = 4;
    const Head h = a.head();
    const int query = a.part(), last = h.last_key(query);
    const auto load = [&](float(&values)[own], const float* row) {
#pragma unroll
        for (int d = 0; d < own; d++) values[d] = d * warp_size + lane() < a.head_size ? row[d * warp_size + lane()] : 0;
    };

    float q[own], out[own] = {}, highest = -infinity(), total = 0;
    load(q, h.q.row(query));
#pragma unroll 1
    for (int first = warp() * in_flight; first <= last; first += warps * in_flight) {
        float k[in_flight][own], v[in_flight][own], scores[in_flight], high = highest;
#pragma unroll
        for (int j = 0; j < in_flight; j++) load(k[j], h.k.row(min(first + j, last))), load(v[j], h.v.row(min(first + j, last)));
#pragma unroll
        for (int j = 0; j < in_flight; j++) {
            float sum = 0;
            for (int d = 0; d < own; d++) sum = fmaf(q[d], k[j][d], sum);
            sum = across_lanes(sum, Sum());
            scores[j] = first + j <= last ? sum * a.scale : -infinity();
            high = fmaxf(high, scores[j]);
        }
        const float shrink = exp2f(highest - high);
        highest = high, total *= shrink;
        for (float& value : out) value *= shrink;
#pragma unroll
        for (int j = 0; j < in_flight; j++) {
            const float weight = exp2f(scores[j] - high);
            total += weight;
            for (int d = 0; d < own; d++) out[d] = fmaf(weight, v[j][d], out[d]);
        }
    }

    __shared__ float outs[warps][max_head_size];
    const float shrink = exp2f(highest - across_block(highest, Max()));
    for (int d = 0; d < own; d++) outs[warp()][d * warp_size + lane()] = out[d] * shrink;
    total = across_block(lane() == 0 ? total * shrink : 0, Sum());  // its barrier serves outs too
    if (threadIdx.x >= a.head_size) return;
    float sum = 0;
    for (const auto& part : outs) sum += part[threadIdx.x];
    h.y.row(query)[threadIdx.x] = sum / total;
}

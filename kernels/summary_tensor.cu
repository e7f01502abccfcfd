// A summary of the kind Affine with one scale: the redraw behind a knob. Reads 4
// bytes a value.
//
// Here a code stands for one output, so only the codes are counted. The histogram of
// the outputs and the count of flushed values follow from theirs.
#include "summary.cuh"

// Adding shifter rounds as rintf does, and leaves the integer in the low bits. That
// holds below 2^22, and larger numbers are clipped either way.
constexpr float shifter = 0x1.8p23f;

// shifted moves the grid so that the zero point is at shifter.
DEVICE Quantizer shifted(Quantizer q) {
    q.qmin = q.qmin - *q.zero_point + shifter, q.qmax = q.qmax - *q.zero_point + shifter;
    return q;
}

// quantize_shifted is quantize_integer on a shifted grid, where one addition does for two steps.
DEVICE Value quantize_shifted(const Quantizer& q, const Parameters& p, float x) {
    const float scaled = x * p.inverse, rounded = scaled + shifter, code = clamp(rounded, q.qmin, q.qmax);
    return {{scaled, rounded, code, (code - shifter) * p.scale}, code != rounded, code == rounded};
}

// flush adds a block's counts to the histograms, and returns this thread's share of the outputs that are 0.
DEVICE u64 flush(const SummaryArgs& a, const SharedCounts& codes) {
    const Parameters p = parameters(a.quantizer, 0);
    u64 zero_outputs = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < codes.bins; i += block_size) {
        const u64 count = codes.counters[i];
        const float y = dequantize(p, a.quantizer.qmin + i);
        if (y == 0) zero_outputs += count;
        if (count && a.codes) atomicAdd(&a.codes[i], count);
        if (count && a.output.bins && a.output.holds(y)) atomicAdd(&a.output.counts[a.output.bin(y)], count);
    }
    return zero_outputs;
}

KERNEL void __launch_bounds__(block_size, 4) summary_tensor_rows(SummaryArgs a) {
    extern __shared__ u32 shared[];
    const SharedCounts codes{shared, a.levels};
    codes.clear();
    __syncthreads();

    SummaryArgs moved = a;
    moved.quantizer = shifted(a.quantizer);
    const SharedCounts by_code{shared - __float_as_int(moved.quantizer.qmin), 0};
    const auto count = [&](const auto& values) {
#pragma unroll
        for (const Value& v : values) by_code.add(__float_as_int(v.code));
    };
    const Rows walk(a.plan);
    ThreadStatistics own[1] = {};
    Accumulator<quantize_shifted, 1, 1, decltype(count)> accumulator(moved, own, count, walk.set);
    accumulator.p[0].zero_point = shifter;
    accumulator.add(walk.span);
    __syncthreads();

    // The grid holds the zero point, so every 0 stays 0. A thread's difference may
    // wrap around, but not the block's.
    Totals totals = completed(own[0]);
    totals.flushed = flush(a, codes) - totals.zeros;
    deliver_block(a, totals);
}

KERNEL void __launch_bounds__(max_block_size) summary_tensor_finish(SummaryArgs a) { finish<Totals>(a.plan, a.store); }

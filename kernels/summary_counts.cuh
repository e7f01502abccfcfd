// The histograms of a summary.
#pragma once
#include "summary.cuh"

// shared_levels is the most codes that each get a counter in shared memory.
constexpr int shared_levels = 4096;

// Histograms counts the codes and the outputs of one block.
struct Histograms {
    const SummaryArgs& a;
    SharedCounts outputs, codes;                   // with the outputs' spare counter between them
    CachedCounts<shared_levels / 2> cached_codes;  // in the same memory as codes

    DEVICE Histograms(const SummaryArgs& a, u32* shared)
        : a(a),
          outputs{shared, a.output.bins},
          codes{shared + a.output.bins + 1, a.codes ? min(a.levels, shared_levels) : 0},
          cached_codes{codes.counters, a.codes} {
        outputs.clear(), codes.clear();
        __syncthreads();
    }

    DEVICE bool cached() const { return a.codes && a.levels > shared_levels; }
    DEVICE int level(const Value& v) const { return v.stored_code() - int(a.quantizer.qmin); }

    template <int N>
    DEVICE void operator()(const Value (&values)[N]) const {
        if (cached()) {
#pragma unroll
            for (const Value& v : values) cached_codes.add(level(v), level(v));
        } else if (a.codes) {
#pragma unroll
            for (const Value& v : values) codes.add(level(v));
        }
        if (outputs.bins == 0) return;
#pragma unroll
        for (const Value& v : values) outputs.add(a.output.bin_or_spare(v.output));
    }

    DEVICE void flush() const {
        __syncthreads();
        outputs.flush(a.output.counts);
        cached() ? cached_codes.flush() : codes.flush(a.codes);
    }
};

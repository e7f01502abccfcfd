// Histograms. A block counts in shared memory, where an atomic addition is cheap
// even when half the values meet in one bin, and adds its counts to the global
// ones at the end. Integer additions commute, so their order does not matter.
//
// The whole block calls clear and flush, with a barrier on each side of the adds.
#pragma once
#include "common.cuh"

// SharedCounts has a counter for every bin.
struct SharedCounts {
    u32* counters;
    int bins;

    DEVICE void clear() const {
#pragma unroll 1
        for (int i = threadIdx.x; i < bins; i += block_size) counters[i] = 0;
    }
    DEVICE void add(int bin) const { atomicAdd(&counters[bin], 1u); }
    DEVICE void flush(u64* counts) const {
#pragma unroll 1
        for (int i = threadIdx.x; i < bins; i += block_size) {
            if (counters[i]) atomicAdd(&counts[i], u64(counters[i]));
        }
    }
};

// CachedCounts is for more bins than fit. The first bin to reach a slot keeps it,
// which a busy bin is likely to be, and the others count in global memory.
template <int Slots>
struct CachedCounts {
    static constexpr int words = 2 * Slots;
    u32* memory;  // each slot's bin + 1, then each slot's counter
    u64* counts;

    DEVICE void clear() const { SharedCounts{memory, words}.clear(); }
    DEVICE void add(u32 bin, u32 hash) const {
        u32 slot = hash % Slots;
        u32 owner = atomicCAS(&memory[slot], 0u, bin + 1);
        if (owner == 0 || owner == bin + 1) {
            atomicAdd(&memory[Slots + slot], 1u);
        } else {
            atomicAdd(&counts[bin], 1ull);
        }
    }
    DEVICE void flush() const {
#pragma unroll 1
        for (int slot = threadIdx.x; slot < Slots; slot += block_size) {
            if (memory[slot]) atomicAdd(&counts[memory[slot] - 1], u64(memory[Slots + slot]));
        }
    }
};

// Histogram is device.Histogram: equal bins from lo to hi, both included.
struct Histogram {
    u64* counts;
    float lo, hi;
    float gain;            // a power of two that brings a bin's width near 1
    float width, inverse;  // the width times gain, and its reciprocal
    int bins;

    DEVICE bool holds(float x) const { return x >= lo && x <= hi; }

    // bin divides by the width. Correcting a product by its exact remainder gives
    // the correctly rounded quotient, at a third of a division's cost.
    DEVICE int bin(float x) const {
        const float distance = (x - lo) * gain, estimate = distance * inverse;
        const float position = fma(fma(-estimate, width, distance), inverse, estimate);
        return int(fminf(position, float(bins - 1)));
    }

    // bin_or_spare is bins for a value outside. A spare counter is cheaper than a branch.
    DEVICE int bin_or_spare(float x) const {
        const int inside = bin(x);
        return holds(x) ? inside : bins;
    }
};

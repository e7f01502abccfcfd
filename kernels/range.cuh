// Ranges: a batch's extremes, and the observer's running range (formula/choose.go).
#pragma once
#include "common.cuh"

// Range is empty when lo > hi.
struct Range {
    float lo, hi;

    DEVICE static Range none() { return {infinity(), -infinity()}; }
    DEVICE bool empty() const { return lo > hi; }
    DEVICE void merge(const Range& other) { lo = fminf(lo, other.lo), hi = fmaxf(hi, other.hi); }
    DEVICE void include(float x) {
        if (is_finite(x)) merge({x, x});
    }
    DEVICE Range without_negative_zero() const { return {positive_zero(lo), positive_zero(hi)}; }
};

// Ranges holds a range for each set.
struct Ranges {
    float *lo, *hi;

    DEVICE Range get(i64 set) const { return {lo[set], hi[set]}; }
    DEVICE void put(i64 set, Range range) const { lo[set] = range.lo, hi[set] = range.hi; }
};

struct Tracking {
    Ranges running, batch;
    float averaging;  // 0 keeps the extremes
};

DEVICE Range tracked(Range running, Range batch, float averaging) {
    constexpr float limit = 0x1p100f;  // keeps hi - lo finite
    if (batch.empty()) return running;
    batch = {clamp(batch.lo, -limit, limit), clamp(batch.hi, -limit, limit)};
    if (running.empty()) return batch;
    if (averaging == 0) return running.merge(batch), running;
    float lo = running.lo + averaging * (batch.lo - running.lo);
    float hi = running.hi + averaging * (batch.hi - running.hi);
    return {fminf(lo, hi), hi};  // rounding can cross the ends
}

// find_extremes hands each set's extremes to emit. Without x they are empty.
template <class Walk, class Emit>
DEVICE void find_extremes(const Walk& walk, const float* x, Emit emit) {
    Range ranges[Walk::sets];
    for (Range& range : ranges) range = Range::none();
    if (x) {
        walk.span.template each<4>([&](auto chunk) {
            const auto values = chunk.load(x);
#pragma unroll
            for (int i = 0; i < chunk.size; i++) {
                if (chunk.has(i)) ranges[i % Walk::sets].include(values[i]);
            }
        });
    }
    walk.deliver(ranges, emit);
}

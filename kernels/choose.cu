// Scales and zero points from ranges, a thread to a set.
#include "rules.cuh"

struct ChooseArgs {
    Quantizer quantizer;
    Ranges ranges;
    i64 sets;
    bool fused, symmetric;
};

DEVICE Choice chosen(const ChooseArgs& a, Range range) {
    const Quantizer& q = a.quantizer;
    if (a.fused) return fused_params(q, range, a.symmetric);
    if (kind() == FloatZeroPoint) return float_zero_point_params(q, range);
    return a.symmetric ? symmetric_params(q, range) : affine_params(q, range);
}

KERNEL void choose(ChooseArgs a) {
    const i64 set = thread_index();
    if (set >= a.sets) return;
    const Range range = a.ranges.get(set);
    if (!range.empty()) chosen(a, range).put(a.quantizer, set);
}

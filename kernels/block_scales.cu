// The scales that a format takes from the tensor, as in formula/codec.go. Reads 4
// bytes a value.
#include "quantizer.cuh"
#include "reduce.cuh"

// Peak is the first finite value of the largest magnitude, or 0.
struct Peak {
    float value;
    u32 index;  // its low bits: the order matters only within a block of q4_0

    DEVICE static Peak none() { return {}; }
    DEVICE void merge(const Peak& other) {
        float own = fabsf(value), others = fabsf(other.value);
        if (others > own || (others == own && int(other.index - index) < 0)) *this = other;
    }
};

struct BlockScalesArgs {
    Plan plan;
    Quantizer quantizer;
    const float* x;
    bool tensor_scale;  // nvfp4's first pass
};

DEVICE float block_scale(const Quantizer& q, float peak) {
    const float absmax = fabsf(peak);
    if (kind() == NF4) return absmax;
    if (kind() == MXFP4) return fmaxf(__int_as_float(__float_as_int(absmax) & 0x7f800000) / 4, 0x1p-127f);
    if (kind() == NVFP4) return e4m3().round(clamp(absmax / 6 / *q.tensor_scale, 0x1p-6f, e4m3().largest));
    if (kind() == Q4) return peak / -8;
    return absmax / (kind() == Q8 ? 127 : kind() == FP8E4M3 ? e4m3().largest : e5m2().largest);
}

struct StoreScale {
    const BlockScalesArgs& a;
    DEVICE void operator()(i64 set, Peak peak) const {
        if (a.tensor_scale) {
            *a.quantizer.tensor_scale = fabsf(peak.value) / (e4m3().largest * e2m1().largest);
        } else {
            a.quantizer.scale[set] = block_scale(a.quantizer, peak.value);
        }
    }
};

template <class Walk>
DEVICE void block_scales(const BlockScalesArgs& a) {
    const Walk walk(a.plan);
    Peak peaks[Walk::sets] = {};
    walk.span.template each<4>([&](auto chunk) {
        const auto x = chunk.load(a.x);
#pragma unroll
        for (int i = 0; i < chunk.size; i++) {
            Peak& peak = peaks[i % Walk::sets];
            if (fabsf(x[i]) > fabsf(peak.value) && is_finite(x[i])) peak = {x[i], u32(chunk.index(i))};
        }
    });
    walk.deliver(peaks, StoreScale{a});
}

KERNEL void block_scales_rows(BlockScalesArgs a) { block_scales<Rows>(a); }
KERNEL void block_scales_columns(BlockScalesArgs a) { block_scales<Columns>(a); }
KERNEL void __launch_bounds__(max_block_size) block_scales_finish(BlockScalesArgs a) { finish<Peak>(a.plan, StoreScale{a}); }

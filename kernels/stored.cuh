// What quantize.cu and dequantize.cu share.
#pragma once
#include "quantizer.cuh"

struct StoredArgs {
    Flat flat;
    Layout layout;
    Quantizer quantizer;  // Affine or FloatZeroPoint
    float* values;
    void* codes;
};

// convert writes formula(parameters, src[i]) to dst[i].
template <int Quads, class Dst, class Src, class Formula>
DEVICE void convert(const StoredArgs& a, Dst* dst, const Src* src, Formula formula) {
    a.flat.each<Quads>([&](auto chunk) {
        const auto in = chunk.load(src);
        Values<Dst, chunk.size> out;
        each_value(a.flat, chunk, a.quantizer, a.layout, [&](int i, const Parameters& p) { out[i] = formula(p, in[i]); });
        chunk.store(dst, out);
    });
}

// Fake quantization. With y and the mask it moves 9 bytes a value.
#include "quantizer.cuh"

struct FakeQuantizeArgs {
    Flat flat;
    Layout layout;
    Quantizer quantizer;
    const float* x;
    float* y;
    u8* mask;
    int* codes;
    float* saved;
    const int* enabled;  // the fused operator's switch: when off, y is x
};

KERNEL void fake_quantize(FakeQuantizeArgs a) {
    a.flat.each([&](auto chunk) {
        const auto x = chunk.load(a.x);
        const bool enabled = !a.enabled || *a.enabled;
        Values<float, chunk.size> y;
        Values<u8, chunk.size> mask;
        Values<int, chunk.size> codes;
        each_value(a.flat, chunk, a.quantizer, a.layout, [&](int i, const Parameters& p) {
            Value v = quantize(a.quantizer, p, x[i]);
            y[i] = enabled ? v.output : x[i];
            mask[i] = !enabled || v.mask;
            codes[i] = v.stored_code();
        });
        if (a.y) chunk.store(a.y, y);
        if (a.mask) chunk.store(a.mask, mask);
        if (a.codes) chunk.store(a.codes, codes);
        if (a.saved) chunk.store(a.saved, x);
    });
}

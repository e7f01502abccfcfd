// Floats to stored integers. Moves 5 bytes a value for 8-bit codes, and 8 for qint32.
#include "stored.cuh"

// A signed code and an unsigned one both store their low byte.
KERNEL void quantize_8(StoredArgs a) {
    convert<2>(a, static_cast<u8*>(a.codes), a.values,
               [&](const Parameters& p, float x) { return u8(int(quantize_integer(a.quantizer, p, x).code)); });
}

// float32 cannot resolve a 32-bit code, so this divides in float64.
KERNEL void quantize_32(StoredArgs a) {
    convert<2>(a, static_cast<int*>(a.codes), a.values, [&](const Parameters& p, float x) {
        double scaled = double(x) / p.scale;
        double rounded = kind() == Affine ? rint(scaled) + p.zero_point : rint(scaled + p.zero_point);
        return int(clamp64(rounded, -2147483648.0, 2147483647.0));
    });
}

// Stored integers to floats. Moves 5 bytes a value for 8-bit codes, and 8 for qint32.
#include "stored.cuh"

// It reads so little that a thread needs a larger batch to keep memory busy.
constexpr int quads = 4;

template <class Code>
DEVICE void dequantize_8(const StoredArgs& a) {
    convert<quads>(a, a.values, static_cast<const Code*>(a.codes),
                   [](const Parameters& p, Code code) { return dequantize(p, code); });
}

KERNEL void dequantize_u8(StoredArgs a) { dequantize_8<u8>(a); }
KERNEL void dequantize_i8(StoredArgs a) { dequantize_8<signed char>(a); }

KERNEL void dequantize_32(StoredArgs a) {
    convert<quads>(a, a.values, static_cast<const int*>(a.codes),
                   [](const Parameters& p, int code) { return float(double(code) - p.zero_point) * p.scale; });
}

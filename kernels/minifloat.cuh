// Small floating-point types, as in formula/minifloat.go.
#pragma once
#include "common.cuh"

DEVICE float power_of_two(int e) { return __int_as_float((e + 127) << 23); }  // e from -126

struct Minifloat {
    int mantissa_bits, min_exponent, sign_bit;
    float largest;

    // nearest rounds a magnitude, ties to even, and may go past largest. It adds a
    // number so large that float32 keeps only the bits that this type has.
    DEVICE float nearest(float magnitude) const {
        magnitude = fminf(magnitude, 2 * largest);
        float binade = fmaxf(__int_as_float(__float_as_int(magnitude) & 0x7f800000), power_of_two(min_exponent));
        float large = binade * power_of_two(23 - mantissa_bits);
        return (magnitude + large) - large;
    }

    DEVICE float round(float x) const { return copysignf(fminf(nearest(fabsf(x)), largest), x); }

    // bits encodes a rounded value. Scaled so that this type's subnormals are
    // float32's, its bits are the top of float32's.
    DEVICE int bits(float level) const {
        int magnitude = __float_as_int(fabsf(level) * power_of_two(-126 - min_exponent)) >> (23 - mantissa_bits);
        return __float_as_int(level) < 0 ? magnitude | sign_bit : magnitude;
    }
};

DEVICE Minifloat float16() { return {10, -14, 1 << 15, 65504}; }
DEVICE Minifloat e4m3() { return {3, -6, 1 << 7, 448}; }
DEVICE Minifloat e5m2() { return {2, -14, 1 << 7, 57344}; }
DEVICE Minifloat e2m1() { return {1, 0, 1 << 3, 6}; }

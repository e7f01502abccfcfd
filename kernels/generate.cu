// The built-in data, operation for operation as package synth defines it. Writes
// 4 bytes a value.
#include "walk.cuh"

enum Source { Gaussian, Laplace, Uniform, PostReLU, HeavyTailed, Outliers, Bimodal, UnevenChannels };

// The source comes in the place of a quantizer's kind.
LOAD_TIME_CONSTANT(Source, kind)

struct GenerateArgs {
    Flat flat;
    float* dst;
    u64 key;
    Divisor row_length;
    float gain, offset;
};

// mix is the SplitMix64 finalizer.
DEVICE u64 mix(u64 z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

// unit maps the top 31 bits into (0, 1].
DEVICE float unit(u64 random) { return (float(int(random >> 33)) + 0.5f) * 0x1p-31f; }

DEVICE float with_random_sign(float x, u64 random) { return __uint_as_float(__float_as_uint(x) ^ u32(random) << 31); }

// ln and sine are series, because the library's differ from the CPU's.
DEVICE float ln(float x) {
    constexpr int root_half = 0x3f3504f3;
    int offset = __float_as_int(x) - root_half;
    float m = __int_as_float((offset & 0x7fffff) + root_half);
    float t = (m - 1) / (m + 1), square = t * t;
    float series = ((square * 0.28571429f + 0.4f) * square + 0.66666667f) * square + 2;
    return series * t + float(offset >> 23) * 0.69314718f;
}

DEVICE float sine(float x) {
    float square = x * x;
    float series = (square * 2.7557319e-6f - 1.9841270e-4f) * square + 8.3333333e-3f;
    return ((series * square - 0.16666667f) * square + 1) * x;
}

DEVICE float gaussian(u64 random) {
    float radius = sqrtf(ln(unit(random)) * -2);
    float half_turn = float(int(u32(random) >> 8)) * 0x1p-24f - 0.5f;
    return radius * sine(half_turn * 3.14159265f);
}

DEVICE float row_gain(i64 row) { return __uint_as_float(((121 << 2) + (u32(row * 13 + 20) & 31)) << 21); }

DEVICE float draw(const GenerateArgs& a, i64 index) {
    const u64 random = mix(a.key + u64(index + 1) * 0x9e3779b97f4a7c15);
    if (kind() == Laplace) return with_random_sign(-ln(unit(random)) * 0.70710678f, random);
    if (kind() == Uniform) return float(u32(random >> 40)) * 0x1p-23f - 1;

    const float g = gaussian(random);
    switch (kind()) {
    case PostReLU:
        return g > 0 ? g : 0;
    case HeavyTailed: {
        u64 more = mix(random);
        return g / sqrtf(ln(unit(more) * unit(more << 32)) * -0.5f + 0x1p-20f);
    }
    case Outliers: {
        u64 more = mix(random);
        return more & 0xfff ? g : with_random_sign(unit(more) * 15 + 15, random);
    }
    case Bimodal:
        return g * 0.5f + with_random_sign(2, random);
    case UnevenChannels:
        return g * row_gain(a.row_length.quotient(index));
    }
    return g;
}

KERNEL void generate(GenerateArgs a) {
    a.flat.each<4>([&](auto chunk) {
        Values<float, chunk.size> x;
#pragma unroll
        for (int i = 0; i < chunk.size; i++) x[i] = draw(a, chunk.index(i)) * a.gain + a.offset;
        chunk.store(a.dst, x);
    });
}

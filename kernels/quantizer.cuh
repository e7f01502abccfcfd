// One value's way to its code and back, as in affine.go and codec.go of package formula.
#pragma once
#include "layout.cuh"
#include "minifloat.cuh"
#include "walk.cuh"

enum Kind { Affine, FloatZeroPoint, Divided, FP8E4M3, FP8E5M2, Q8, Q4, NF4, MXFP4, NVFP4, Q2K, Q3K, Q4K, Q5K, Q6K };

LOAD_TIME_CONSTANT(Kind, kind)

// A K-quant keeps a sub-block's minimum as its zero point.
DEVICE bool is_k_quant() { return kind() >= Q2K; }

struct Quantizer {
    float* scale;
    float* zero_point;
    float* tensor_scale;
    float qmin, qmax;

    DEVICE float zero_point_of(i64 set) const { return kind() <= Divided || is_k_quant() ? zero_point[set] : 0; }
};

// Parameters are what a set has of its own.
struct Parameters {
    float scale, zero_point;
    float inverse;  // takes x to grid units
    float step;     // takes a level back
};

DEVICE Parameters prepare(const Quantizer& q, float scale, float zero_point) {
    if (kind() == NVFP4) return {scale, 0, 1 / *q.tensor_scale / scale, *q.tensor_scale * scale};
    return {scale, zero_point, 1 / scale, kind() == Q8 || kind() == Q4 ? float16().round(scale) : scale};
}

DEVICE Parameters parameters(const Quantizer& q, i64 set) {
    return prepare(q, q.scale[set], q.zero_point_of(set));
}

// quad_parameters looks up four values in a row. Most quads lie in one set.
DEVICE void quad_parameters(Parameters (&p)[4], const Quantizer& q, const Layout& layout, i64 first) {
    i64 set[4];
    if (layout.quad_sets(first, set)) {
        p[0] = p[1] = p[2] = p[3] = parameters(q, set[0]);
        return;
    }
    float scale[4], zero_point[4];  // loaded together, so that the waits overlap
#pragma unroll
    for (int i = 0; i < 4; i++) scale[i] = q.scale[set[i]], zero_point[i] = q.zero_point_of(set[i]);
#pragma unroll
    for (int i = 0; i < 4; i++) p[i] = prepare(q, scale[i], zero_point[i]);
}

// each_value calls visit(i, parameters) for the values of one of flat's chunks.
template <class Chunk, class Visit>
DEVICE void each_value(const Flat& flat, const Chunk& chunk, const Quantizer& q, const Layout& layout, Visit visit) {
    Parameters p[4];
#pragma unroll
    for (int quad = 0; quad < Chunk::size; quad += 4) {
        if (quad == 0 || !flat.repeats) quad_parameters(p, q, layout, chunk.index(quad));
#pragma unroll
        for (int i = 0; i < 4; i++) visit(quad + i, p[i]);
    }
}

// Steps are those of one fake quantization. They hold no flags: a bool that differs
// by kind costs several instructions, even after the other kinds are dropped.
struct Steps {
    float scaled;
    float rounded;  // the code before it is clamped; NaN counts as clipped
    float code;     // of a small float: its value, not its bits
    float output;
};

DEVICE float dequantize(const Parameters& p, float code) { return (code - p.zero_point) * p.scale; }

DEVICE Steps integer_steps(const Quantizer& q, const Parameters& p, float x) {
    float scaled = x * p.inverse;
    float rounded = kind() == Affine ? rintf(scaled) + p.zero_point : positive_zero(rintf(scaled + p.zero_point));
    float code = clamp(rounded, q.qmin, q.qmax);
    return {scaled, rounded, code, dequantize(p, code)};
}

DEVICE Steps lsq_steps(const Quantizer& q, const Parameters& p, float x) {
    float scaled = x / p.scale;
    float level = rintf(clamp(scaled, q.qmin - p.zero_point, q.qmax - p.zero_point));
    return {scaled, rintf(scaled) + p.zero_point, level + p.zero_point, level * p.scale};
}

// NormalFloat is the 16 levels of NF4, with a table in place of a search. It cuts -1 … 1
// into cells around the sixteenths, which are too narrow to hold two boundaries.
struct NormalFloat {
    float level[16] = {-1.0f, -0.6961928009986877f, -0.5250730514526367f, -0.39491748809814453f,
                       -0.28444138169288635f, -0.18477343022823334f, -0.09105003625154495f, 0.0f,
                       0.07958029955625534f, 0.16093020141124725f, 0.24611230194568634f, 0.33791524171829224f,
                       0.44070982933044434f, 0.5626170039176941f, 0.7229568362236023f, 1.0f};
    struct alignas(8) Cell {
        int code;        // of its left end
        float boundary;  // of that code and the next
    } cells[33] = {};

    constexpr float boundary(int code) const {
        const double midpoint = (double(level[code]) + level[code + 1]) / 2;
        const float nearest = midpoint;
        // Rounded down, it divides the floats just as the true midpoint does.
        return nearest <= midpoint ? nearest : nearest * (midpoint > 0 ? 1 - 0x1.2p-24 : 1 + 0x1.2p-24);
    }

    constexpr NormalFloat() {
        for (int cell = 0, code = 0; cell < 33; cell++) {
            if (code < 14 && (cell - 16.5f) / 16 > boundary(code)) code++;
            cells[cell] = {code, boundary(code)};
        }
    }

    DEVICE int nearest(float x) const {
        const Cell cell = cells[__float2int_rn(clamp(x, -1, 1) * 16) + 16];
        return cell.code + (x > cell.boundary);
    }
};
static __device__ const NormalFloat normal_float;

DEVICE bool is_minifloat() { return kind() == FP8E4M3 || kind() == FP8E5M2 || kind() == MXFP4 || kind() == NVFP4; }
DEVICE Minifloat minifloat() { return kind() == FP8E4M3 ? e4m3() : kind() == FP8E5M2 ? e5m2() : e2m1(); }

// unless_finite is y, or NaN if x is not finite.
DEVICE float unless_finite(float x, float y) { return fma(x, 0.0f, y); }

DEVICE Steps format_steps(const Quantizer& q, const Parameters& p, float x) {
    const bool divides = kind() == FP8E4M3 || kind() == FP8E5M2;
    float scaled = divides ? x / p.scale : (is_k_quant() ? x + p.zero_point : x) * p.inverse;
    if (isnan(unless_finite(p.inverse, x))) scaled = 0;

    float rounded, code, level;
    if (is_minifloat()) {
        const Minifloat type = minifloat();
        rounded = copysignf(type.nearest(fabsf(scaled)), scaled);
        level = code = clamp(rounded, -type.largest, type.largest);
    } else if (kind() == Q8) {
        rounded = roundf(scaled);
        level = code = positive_zero(clamp(rounded, -127, 127));
    } else if (kind() == Q4) {
        rounded = truncf(scaled + 8.5f);
        code = clamp(rounded, 0, 15), level = code - 8;
    } else if (is_k_quant()) {
        const float zero = kind() == Q3K ? 4 : kind() == Q6K ? 32 : 0;
        rounded = positive_zero(rintf(scaled) + zero);
        code = clamp(rounded, 0, q.qmax), level = code - zero;
    } else {
        const int found = normal_float.nearest(scaled);
        rounded = code = found, level = normal_float.level[found];
    }
    return {scaled, unless_finite(x, rounded), code, is_k_quant() ? level * p.step - p.zero_point : level * p.step};
}

// Value is one fake quantization.
struct Value : Steps {
    bool clipped, mask;

    DEVICE int stored_code() const { return is_minifloat() ? minifloat().bits(code) : int(code); }
};

// quantize_integer is for the kinds Affine and FloatZeroPoint.
DEVICE Value quantize_integer(const Quantizer& q, const Parameters& p, float x) {
    const Steps s = integer_steps(q, p, x);
    return {s, s.code != s.rounded, s.code == s.rounded};
}

DEVICE Value quantize(const Quantizer& q, const Parameters& p, float x) {
    const Steps s = kind() < Divided ? integer_steps(q, p, x) : kind() == Divided ? lsq_steps(q, p, x) : format_steps(q, p, x);
    const bool clipped = s.code != s.rounded;
    const bool inside = (q.qmin - p.zero_point < s.scaled) & (s.scaled < q.qmax - p.zero_point);
    return {s, clipped, bool((kind() == Divided) & inside | (kind() != Divided) & !clipped)};
}

// The rules that turn a range into a scale and a zero point, as in formula/choose.go.
#pragma once
#include "quantizer.cuh"
#include "range.cuh"

constexpr float epsilon = 0x1p-23f;

struct Choice {
    float scale, zero_point;

    DEVICE void put(const Quantizer& q, i64 set) const { q.scale[set] = scale, q.zero_point[set] = zero_point; }
};

DEVICE Choice affine_params(const Quantizer& q, Range r) {
    r.merge({0, 0});
    float scale = fmaxf((r.hi - r.lo) / (q.qmax - q.qmin), epsilon);
    return {scale, positive_zero(clamp(q.qmin - rintf(r.lo / scale), q.qmin, q.qmax))};
}

DEVICE Choice symmetric_params(const Quantizer& q, Range r) {
    float center = q.qmin < 0 ? 0 : q.qmax == 255 || q.qmax == 65535 ? (q.qmax + 1) / 2 : floorf(q.qmax / 2);
    return {fmaxf(fmaxf(-r.lo, r.hi) / ((q.qmax - q.qmin) / 2), epsilon), center};
}

DEVICE Choice float_zero_point_params(const Quantizer& q, Range r) {
    float scale = (r.hi - r.lo) / (q.qmax - q.qmin);
    if (scale <= epsilon) scale = 1;
    return {scale, positive_zero(-r.lo / scale)};
}

DEVICE Choice fused_params(const Quantizer& q, Range r, bool symmetric) {
    const double qmin = q.qmin, qmax = q.qmax;
    const bool centered = symmetric && r.lo < 0 && 0 < r.hi;
    if (centered) {
        float half = floorf((q.qmax - q.qmin) / 2);
        double step = fmaxf(-r.lo / (half + 1), r.hi / half);
        r = {float(-double(half + 1) * step), float(double(half) * step)};
    }
    r.merge({0, 0});
    float scale = float((double(r.hi) - r.lo) / (qmax - qmin));
    if (!is_finite(1 / scale)) scale = 0.1f;

    double z = (qmin + qmax) / 2;
    if (!centered) {
        double bottom = double(r.lo) / scale, top = double(r.hi) / scale;
        z = fabs(qmin) + fabs(bottom) < fabs(qmax) + fabs(top) ? qmin - bottom : qmax - top;
    }
    return {scale, positive_zero(float(rint(clamp64(z, qmin, qmax))))};
}

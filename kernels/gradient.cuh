// The gradient rules, as in formula/gradient.go.
#pragma once
#include "quantizer.cuh"

enum Rule { NoGradient, StraightThrough, Learnable, Learnable2020, LSQ };

LOAD_TIME_CONSTANT(Rule, rule)

// Derivatives are those that a rule gives one output.
struct Derivatives {
    float input, scale, zero_point;
    bool inside;  // by the rule; the zero point's derivative is then 0
};

DEVICE Derivatives derivatives(const Quantizer& q, const Parameters& p, float x, const Value& v) {
    const float input = v.mask ? 1 : 0, level = v.code - p.zero_point;
    if (rule() <= StraightThrough) return {input, 0, 0, v.mask};
    if (kind() == Divided) return {input, v.mask ? rintf(v.scaled) - v.scaled : level, 0, v.mask};
    const bool inside = rule() == Learnable2020 ? q.qmin < v.code && v.code < q.qmax : v.mask;
    return {input, inside ? (v.output - x) * p.inverse : level, inside ? 0 : -p.scale, inside};
}

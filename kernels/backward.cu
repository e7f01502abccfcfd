// The backward pass: dx, and each set's sums for its scale and zero point. Moves
// 12 bytes a value, which leaves time to sum in float64 on any card.
#include "gradient.cuh"
#include "reduce.cuh"

struct GradientSums {
    double scale, zero_point;

    DEVICE static GradientSums none() { return {}; }
    DEVICE void merge(const GradientSums& other) { scale += other.scale, zero_point += other.zero_point; }
};

struct BackwardArgs {
    Plan plan;
    Quantizer quantizer;
    const float *x, *dy;
    float *dx, *step_terms;
    const float* factors;
    Store<GradientSums> store;
    float beta;
};

template <class Walk>
DEVICE void backward(const BackwardArgs& a) {
    const Quantizer& q = a.quantizer;
    const Walk walk(a.plan);
    const bool wants_terms = kind() == Divided && a.step_terms;
    Parameters p[Walk::sets];
    float factor[Walk::sets];
    GradientSums sums[Walk::sets] = {};
#pragma unroll
    for (int i = 0; i < Walk::sets; i++) {
        p[i] = parameters(q, walk.set[i]);
        factor[i] = wants_terms ? a.factors[walk.set[i]] : 0;
    }

    walk.span.template each<2>([&](auto chunk) {
        const auto x = chunk.load(a.x), dy = chunk.load(a.dy);
        Values<float, chunk.size> dx, terms;
#pragma unroll
        for (int i = 0; i < chunk.size; i++) {
            const int own = i % Walk::sets;
            Derivatives s = derivatives(q, p[own], x[i], quantize(q, p[own], x[i]));
            dx[i] = dy[i] * s.input;
            terms[i] = s.scale * dy[i] * factor[own];
            if (chunk.has(i)) {
                sums[own].scale = fma(double(dy[i]), double(s.scale), sums[own].scale);
                sums[own].zero_point = fma(double(dy[i]), double(s.zero_point), sums[own].zero_point);
            }
        }
        if (a.dx) chunk.store(a.dx, dx);
        if (!wants_terms) return;
        if (a.beta != 0) {  // else the old terms may be NaN
            const auto old = chunk.load(a.step_terms);
#pragma unroll
            for (int i = 0; i < chunk.size; i++) terms[i] += a.beta * old[i];
        }
        chunk.store(a.step_terms, terms);
    });
    if (a.store.totals) walk.deliver(sums, a.store);
}

KERNEL void backward_rows(BackwardArgs a) { backward<Rows>(a); }
KERNEL void backward_columns(BackwardArgs a) { backward<Columns>(a); }
KERNEL void __launch_bounds__(max_block_size) backward_finish(BackwardArgs a) { finish<GradientSums>(a.plan, a.store); }

// The statistics of a fake quantization, as in internal/compute/cpu/statistics.go.
//
// A summary reads only 4 bytes a value, so float64 sums would set its pace on most
// cards. A batch of ordinary numbers is summed in float32 instead, which errs by
// about 1e-6, and then added to the float64 totals. Any other batch goes value by
// value in float64, where squares neither overflow nor vanish.
#pragma once
#include "counts.cuh"
#include "gradient.cuh"
#include "reduce.cuh"

template <class Real, class Count>
struct Statistics {
    Real signal, rounding, clipping;
    Real grad_input, grad_scale, grad_zero_point;  // halves: the loss's dy is 2*miss
    Count finite, clipped, zeros, flushed;

    DEVICE static Statistics none() { return {}; }

    // add takes a finite x and its fake quantization. The caller counts the zeros.
    DEVICE void add(const Quantizer& q, const Parameters& p, float x, const Value& v) {
        const Real miss = Real(v.output) - Real(x);
        finite++;
        signal = fma(Real(x), Real(x), signal);
        if (v.clipped) clipped++, clipping = fma(miss, miss, clipping);
        if (!v.clipped) rounding = fma(miss, miss, rounding);
        if ((x != 0) & (v.output == 0)) flushed++;
        if (rule() == NoGradient) return;
        if (v.mask) grad_input += miss;
        if (rule() == StraightThrough) return;
        const Derivatives s = derivatives(q, p, x, v);
        grad_scale = fma(miss, Real(s.scale), grad_scale);
        if (!s.inside) grad_zero_point = fma(miss, Real(s.zero_point), grad_zero_point);
    }

    template <class Other>
    DEVICE void merge(const Other& o) {
        signal += o.signal, rounding += o.rounding, clipping += o.clipping;
        grad_input += o.grad_input, grad_scale += o.grad_scale, grad_zero_point += o.grad_zero_point;
        finite += Count(o.finite), clipped += Count(o.clipped), zeros += Count(o.zeros), flushed += Count(o.flushed);
    }
};

using Totals = Statistics<double, u64>;  // device.Totals
using ThreadStatistics = Statistics<double, u32>;
using BatchStatistics = Statistics<float, float>;  // a GPU adds floats faster than integers

// An ordinary number is 0, or between 2^-30 and 2^30 in magnitude. If a value and its
// parameters are, every term of the Statistics is within float32's range.
constexpr float least_ordinary = 0x1p-30f, most_ordinary = 0x1p30f;

// rank orders magnitudes, with 0 last.
DEVICE u32 rank(float x) { return 2 * __float_as_uint(x) - 1; }

DEVICE bool is_ordinary(float x) { return (fabsf(x) <= most_ordinary) & (rank(x) >= rank(least_ordinary)); }

// completed turns a thread's halves of the gradients into wholes.
DEVICE Totals completed(const ThreadStatistics& own) {
    Totals t = {};
    t.merge(own);
    t.grad_input *= 2, t.grad_scale *= 2, t.grad_zero_point *= 2;
    return t;
}

struct SummaryArgs {
    Plan plan;
    Quantizer quantizer;
    const float* x;
    Store<Totals> store;
    u64* codes;
    Histogram output;  // without bins if it is not wanted
    int levels;

    // For summary_sets_rows.
    i64 first_piece;  // of this launch
    Totals* pinned;   // host memory for this launch's totals, if wanted
};

// Accumulator adds values that lie in Sets sets, value i in set i % Sets, to Sums totals,
// which are one or one a set. It gives count each array of results, for the histograms.
template <auto formula, int Sets, int Sums, class Counter>
struct Accumulator {
    const SummaryArgs& a;
    ThreadStatistics (&totals)[Sums];
    const Counter& count;
    Parameters p[Sets];
    bool ordinary_parameters = true;

    DEVICE Accumulator(const SummaryArgs& a, ThreadStatistics (&totals)[Sums], const Counter& count, const i64 (&set)[Sets])
        : a(a), totals(totals), count(count) {
#pragma unroll
        for (int i = 0; i < Sets; i++) {
            p[i] = parameters(a.quantizer, set[i]);
            ordinary_parameters &= is_ordinary(p[i].step) & is_ordinary(p[i].zero_point);
        }
    }

    // add_zeros declines a batch with other values that are too small to be ordinary.
    template <int N>
    DEVICE bool add_zeros(const Values<float, N>& x) const {
        u32 least = ~0u;
        float zeros[Sums] = {};
#pragma unroll
        for (int i = 0; i < N; i++) {
            least = min(least, rank(x[i]));
            if (x[i] == 0) zeros[i % Sums]++;
        }
        if (least < rank(least_ordinary)) return false;
#pragma unroll
        for (int sum = 0; sum < Sums; sum++) totals[sum].zeros += u32(zeros[sum]);
        return true;
    }

    // add_batch declines values that are not ordinary.
    template <int N>
    DEVICE bool add_batch(const Values<float, N>& x) const {
        float squares = 0, least = infinity();  // squares doubles as the signal, and NaN sticks in it
#pragma unroll
        for (int i = 0; i < N; i++) squares = fma(x[i], x[i], squares), least = fminf(least, fabsf(x[i]));
        if (!(ordinary_parameters && squares <= most_ordinary * most_ordinary)) return false;
        if (least < least_ordinary && !add_zeros(x)) return false;

        Value values[N];
#pragma unroll
        for (int sum = 0; sum < Sums; sum++) {
            BatchStatistics batch_totals = {};
#pragma unroll
            for (int i = sum; i < N; i += Sums) {
                values[i] = formula(a.quantizer, p[i % Sets], x[i]);
                batch_totals.add(a.quantizer, p[i % Sets], x[i], values[i]);
            }
            totals[sum].merge(batch_totals);
        }
        count(values);
        return true;
    }

    DEVICE void add_quad(Single quad) const {
        const auto x = quad.load(a.x);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (!quad.has(i) || !is_finite(x[i])) continue;
            const Value value[] = {formula(a.quantizer, p[i % Sets], x[i])};
            totals[i % Sums].add(a.quantizer, p[i % Sets], x[i], value[0]);
            if (x[i] == 0) totals[i % Sums].zeros++;
            count(value);
        }
    }

    DEVICE void add(const Span& span) const {
        span.each<4>([&](Batch<4> batch) { return add_batch(batch.load(a.x)); }, [&](Single quad) { add_quad(quad); });
    }
};

template <int Sums, class Walk, class Counter>
DEVICE void accumulate_walk(ThreadStatistics (&totals)[Sums], const Walk& walk, const SummaryArgs& a, const Counter& count) {
    Accumulator<quantize, Walk::sets, Sums, Counter>(a, totals, count, walk.set).add(walk.span);
}

// deliver_block leaves a block's totals for finish.
DEVICE void deliver_block(const SummaryArgs& a, const Totals& own) {
    const Totals totals = Team{block_size}.reduce(own);
    if (threadIdx.x == 0) static_cast<Totals*>(a.plan.partials)[blockIdx.x] = totals;
}

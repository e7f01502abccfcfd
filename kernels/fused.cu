// The fused observer: observe, choose parameters, fake-quantize. Its state and its
// switches stay on the device.
//
// fused_resident does it all, and moves 9 bytes a value. For sets that do not suit
// it, the other kernels observe and choose, and fake_quantize reads x again: 13.
#include "reduce.cuh"
#include "rules.cuh"

struct Switches {
    int observe, fake_quant;
};

struct FusedArgs {
    Plan plan;
    Quantizer quantizer;
    Tracking tracking;
    const float* x;
    float* y;
    u8* mask;
    const Switches* switches;
    bool symmetric;
};

// State is one set's.
struct State {
    Switches on;
    Range running;
    Choice choice;

    DEVICE static State load(const FusedArgs& a, i64 set) {
        return {*a.switches, a.tracking.running.get(set), {a.quantizer.scale[set], a.quantizer.zero_point[set]}};
    }

    DEVICE void advance(const FusedArgs& a, i64 set, Range batch) {
        if (on.observe) {
            batch = batch.without_negative_zero();
            running = tracked(running, batch, a.tracking.averaging);
            a.tracking.batch.put(set, batch);
            a.tracking.running.put(set, running);
        }
        if (on.fake_quant && !running.empty()) {
            choice = fused_params(a.quantizer, running, a.symmetric);
            choice.put(a.quantizer, set);
        }
    }
};

struct Advance {
    const FusedArgs& a;
    DEVICE void operator()(i64 set, Range batch) const { State::load(a, set).advance(a, set, batch); }
};

DEVICE const float* observed(const FusedArgs& a) { return a.switches->observe ? a.x : nullptr; }

KERNEL void __launch_bounds__(max_block_size) fused_rows(FusedArgs a) { find_extremes(Rows(a.plan), observed(a), Advance{a}); }
KERNEL void fused_columns(FusedArgs a) { find_extremes(Columns(a.plan), observed(a), Advance{a}); }
KERNEL void __launch_bounds__(max_block_size) fused_finish(FusedArgs a) { finish<Range>(a.plan, Advance{a}); }

// A team keeps a whole set in its registers while its first member chooses. The
// set is one run of whole, aligned quads.
KERNEL void __launch_bounds__(max_block_size) fused_resident(FusedArgs a) {
    constexpr int quads = 4;
    const Rows walk(a.plan);
    const int stride = walk.span.stride, length = walk.span.end - walk.span.begin;
    const int present = length - 4 * walk.team.member();  // the quad k exists if k*stride < present
    auto quad = [&](int k) { return Batch<1>{walk.span.first + k * stride, 0}; };

    Values<float, 4> x[quads];
#pragma unroll
    for (int k = 0; k < quads; k++) {
        x[k] = {infinity(), infinity(), infinity(), infinity()};
        if (k * stride < present) x[k] = quad(k).load(a.x);
    }
    const bool enabled = a.switches->fake_quant;
    State state = {};
    if (walk.leads()) state = State::load(a, walk.set[0]);

    Range batch = Range::none();
#pragma unroll
    for (int i = 0; i < 4 * quads; i++) batch.include(x[i / 4][i % 4]);
    batch = walk.team.reduce(batch);

    __shared__ Choice choices[block_size];
    Choice& choice = choices[threadIdx.x - walk.team.member()];
    if (walk.leads()) state.advance(a, walk.set[0], batch);
    if (walk.team.member() == 0) choice = state.choice;
    __syncthreads();

    const Parameters p = prepare(a.quantizer, choice.scale, choice.zero_point);
#pragma unroll
    for (int k = 0; k < quads; k++) {
        if (k * stride >= present) break;
        Values<u8, 4> mask = {1, 1, 1, 1};
        if (enabled) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const Value v = quantize_integer(a.quantizer, p, x[k][i]);
                x[k][i] = v.output, mask[i] = v.mask;
            }
        }
        quad(k).store(a.y, x[k]);
        if (a.mask) quad(k).store(a.mask, mask);
    }
}

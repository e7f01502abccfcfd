// A summary of a tensor whose runs divide into aligned batches. Reads 4 bytes a value.
//
// A thread takes one batch after another, in whatever run, and loads it before it looks
// up its parameters. So a short run costs no more than a long one.
#include "summary_counts.cuh"

// In the plan a piece is a batch, and a team's batches interleave.
KERNEL void __launch_bounds__(block_size, 3) summary_batches_rows(SummaryArgs a) {
    extern __shared__ u32 shared[];
    const Histograms histograms(a, shared);
    const int team = a.plan.team, member = threadIdx.x & (team - 1), batches = a.plan.pieces;
    ThreadStatistics totals[1] = {};
    for (int number = thread_index(); number < batches; number += gridDim.x * block_size) {
        const Batch<4> batch{16 * i64(number - member) + 4 * member, 4 * team};
        const auto x = batch.load(a.x);
        const i64 set[] = {a.plan.layout.sets.remainder(a.plan.parts.quotient(number))};
        const Accumulator<quantize, 1, 1, Histograms> accumulator(a, totals, histograms, set);
        if (accumulator.add_batch(x)) continue;
#pragma unroll 1
        for (int i = 0; i < batch.size; i += 4) accumulator.add_quad({batch.index(i), 0, 4, true});
    }
    histograms.flush();
    deliver_block(a, completed(totals[0]));
}

KERNEL void __launch_bounds__(max_block_size) summary_batches_finish(SummaryArgs a) { finish<Totals>(a.plan, a.store); }

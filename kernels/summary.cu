// The totals and histograms of a whole tensor, for any kind and layout. Reads 4
// bytes a value. summary_tensor.cu and summary_batches.cu are faster where they apply.
#include "summary_counts.cuh"

// A block's histograms cost too much to merge for each run, so there are few
// blocks, and a team takes one piece after another.
KERNEL void __launch_bounds__(block_size, 3) summary_rows(SummaryArgs a) {
    extern __shared__ u32 shared[];
    const Histograms histograms(a, shared);
    const Team team{int(a.plan.team)};
    const int teams = gridDim.x * (block_size / team.size);
    ThreadStatistics totals[1] = {};
    for (i64 piece = team.number(); piece < a.plan.pieces; piece += teams) {
        accumulate_walk(totals, Rows(a.plan, piece), a, histograms);
    }
    histograms.flush();
    deliver_block(a, completed(totals[0]));
}

KERNEL void __launch_bounds__(block_size, 3) summary_columns(SummaryArgs a) {
    extern __shared__ u32 shared[];
    const Histograms histograms(a, shared);
    ThreadStatistics totals[1] = {};
    accumulate_walk(totals, Columns(a.plan), a, histograms);
    histograms.flush();
    deliver_block(a, completed(totals[0]));
}

KERNEL void __launch_bounds__(max_block_size) summary_finish(SummaryArgs a) { finish<Totals>(a.plan, a.store); }

// Each set's own totals, and the whole tensor's histograms. Reads 4 bytes a value.
#include "summary_counts.cuh"

template <class Walk>
DEVICE void summarize_sets(const SummaryArgs& a) {
    extern __shared__ u32 shared[];
    const Histograms histograms(a, shared);
    const Walk walk(a.plan);
    ThreadStatistics own[Walk::sets] = {};
    accumulate_walk(own, walk, a, histograms);
    histograms.flush();
    Totals totals[Walk::sets];
#pragma unroll
    for (int i = 0; i < Walk::sets; i++) totals[i] = completed(own[i]);
    walk.deliver(totals, a.store);
}

KERNEL void summary_sets_rows(SummaryArgs a) { summarize_sets<Rows>(a); }
KERNEL void summary_sets_columns(SummaryArgs a) { summarize_sets<Columns>(a); }
KERNEL void __launch_bounds__(max_block_size) summary_sets_finish(SummaryArgs a) { finish<Totals>(a.plan, a.store); }

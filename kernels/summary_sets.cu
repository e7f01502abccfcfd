// Each set's own totals, and the whole tensor's histograms. Reads 4 bytes a value.
#include "summary_counts.cuh"

template <class Walk>
DEVICE void summarize_sets(const SummaryArgs& a, const Walk& walk) {
    extern __shared__ u32 shared[];
    const Histograms histograms(a, shared);
    ThreadStatistics own[Walk::sets] = {};
    accumulate_walk(own, walk, a, histograms);
    histograms.flush();
    Totals totals[Walk::sets];
#pragma unroll
    for (int i = 0; i < Walk::sets; i++) totals[i] = completed(own[i]);
    walk.deliver(totals, a.store);
}

// send copies a block's totals to the host. The bus needs wider writes than each team's own would be.
DEVICE void send(const SummaryArgs& a) {
    const i64 teams = block_size / int(a.plan.team), before = blockIdx.x * teams, first = a.first_piece + before;
    const int words = min(teams, a.plan.pieces - first) * (sizeof(Totals) / 8);
    const u64* const from = reinterpret_cast<const u64*>(a.store.totals + first);
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < words; i += block_size) reinterpret_cast<u64*>(a.pinned + before)[i] = from[i];
}

KERNEL void __launch_bounds__(block_size, 3) summary_sets_rows(SummaryArgs a) {
    summarize_sets(a, Rows(a.plan, a.first_piece + Team{int(a.plan.team)}.number()));
    if (a.pinned) send(a);
}

KERNEL void summary_sets_columns(SummaryArgs a) { summarize_sets(a, Columns(a.plan)); }
KERNEL void __launch_bounds__(max_block_size) summary_sets_finish(SummaryArgs a) { finish<Totals>(a.plan, a.store); }

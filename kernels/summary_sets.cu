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

KERNEL void summary_sets_rows(SummaryArgs a) { summarize_sets(a, Rows(a.plan, a.first_piece + Team{int(a.plan.team)}.number())); }
KERNEL void summary_sets_columns(SummaryArgs a) { summarize_sets(a, Columns(a.plan)); }

// summary_sets_fold makes the sums that each thread of a full block would make in finish,
// in the same order, with a thread for each word. One block alone reads too slowly.
KERNEL void summary_sets_fold(SummaryArgs a) {
    constexpr int words = sizeof(Totals) / 8, reals = 6, width = max_block_size * words, in_flight = 16;
    const u64* const sets = reinterpret_cast<const u64*>(a.store.totals);
    const i64 end = a.plan.layout.sets.value * words;
    double real = 0;
    u64 count = 0;
#pragma unroll 1
    for (i64 first = thread_index(); first < end; first += in_flight * width) {
        u64 loaded[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; i++) loaded[i] = first + i * width < end ? sets[first + i * width] : 0;
#pragma unroll
        for (u64 word : loaded) real += __longlong_as_double(word), count += word;
    }
    static_cast<u64*>(a.plan.partials)[thread_index()] = thread_index() % words < reals ? __double_as_longlong(real) : count;
}

KERNEL void __launch_bounds__(max_block_size) summary_sets_finish(SummaryArgs a) { finish<Totals>(a.plan, a.store); }

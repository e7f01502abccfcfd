// Counts each set's finite values in 65,536 log-spaced bins, and finds their extremes.
// Reads 4 bytes a value.
//
// A short set is smaller than its counts, so log_histogram_gather hands it to the host.
#include "counts.cuh"
#include "range.cuh"
#include "reduce.cuh"

struct LogHistogramArgs {
    Layout layout;
    const float* x;
    i64 aligned;
    i64 first_set, sets;  // the sets of this launch
    Divisor set_length;   // of the longest
    void* out;
    Range* block_ranges;

    // For log_histogram_list.
    struct LogCount* list;
    u32* places;  // the list's length, then where each block's part of it begins and ends
    Ranges ranges;  // of the sets, if wanted
    i64 parts;      // the blocks that counted each set
};

// value_of returns a set's i-th value, or NaN past its end.
DEVICE float value_of(const LogHistogramArgs& a, Run first_run, i64 i) {
    i64 round = a.layout.run_length.quotient(i);
    i64 index = first_run.begin + i - round * a.layout.run_length.value;
    if (i >= a.set_length.value || index >= first_run.end) return nanf("");
    return a.x[index + round * a.layout.sets.value * a.layout.row_length.value];
}

KERNEL void log_histogram_gather(LogHistogramArgs a) {
    i64 at = thread_index();
    i64 set = a.set_length.quotient(at);
    if (set >= a.sets) return;
    static_cast<float*>(a.out)[at] = value_of(a, a.layout.run(a.first_set + set), at - set * a.set_length.value);
}

// LogCounts gives a shared counter to each bin of the magnitudes that networks
// mostly hold, and caches the others.
struct LogCounts {
    static constexpr int bins = 1 << 16, zero_bin = 0x8000, octave = 128;
    static constexpr u32 first_common = (127 - 16) * octave, common = 24 * octave;  // 2^-16 to 2^8
    using Cache = CachedCounts<2048>;
    static constexpr int words = 2 * common + Cache::words;

    u32* counters;  // by key
    Cache cache;
    u32 zeros = 0;  // too common to queue for a slot
    Range range = Range::none();

    DEVICE LogCounts(u32* shared, u64* counts) : counters(shared), cache{shared + 2 * common, counts} {
        SharedCounts{shared, words}.clear();
        __syncthreads();
    }

    // A key is a value's exponent and seven bits of its mantissa, then its sign.
    DEVICE static u32 key_of(float x) { return __funnelshift_l(__float_as_uint(x), __float_as_uint(x) >> 16 & 0x7fff, 1); }
    DEVICE static u32 bin(u32 key) { return key & 1 ? 0x7fff - key / 2 : 0x8000 + key / 2; }

    DEVICE void add(float x) {
        const u32 key = key_of(x);
        if (key - 2 * first_common < 2 * common) {
            atomicAdd(&counters[key - 2 * first_common], 1u);
        } else if (x == 0) {
            zeros++;
        } else if (is_finite(x)) {
            cache.add(bin(key), key);
        } else {
            return;
        }
        range.merge({x, x});
    }

    DEVICE void flush() {
        for (int distance = warp_size / 2; distance > 0; distance /= 2) zeros += __shfl_down_sync(~0u, zeros, distance);
        if (threadIdx.x % warp_size == 0 && zeros) atomicAdd(&cache.counts[zero_bin], u64(zeros));
        __syncthreads();
        cache.flush();
#pragma unroll 1
        for (u32 i = threadIdx.x; i < 2 * common; i += block_size) {
            if (counters[i]) atomicAdd(&cache.counts[bin(i + 2 * first_common)], u64(counters[i]));
        }
    }
};

KERNEL void log_histogram(LogHistogramArgs a) {
    __shared__ u32 shared[LogCounts::words];
    const u32 set = blockIdx.x % u32(a.sets), part = blockIdx.x / u32(a.sets);
    LogCounts counts(shared, static_cast<u64*>(a.out) + i64(set) * LogCounts::bins);
    const Run run = a.layout.run(a.first_set + set);
    const i64 thread = i64(part) * block_size + threadIdx.x, threads = a.parts * block_size;

    if (a.set_length.value == a.layout.run_length.value) {  // a set is one run
        Span{run.begin, run.end, (run.begin & ~3ll) + 4 * thread, 4 * threads, a.aligned != 0}.each<4>([&](auto chunk) {
            const auto x = chunk.load(a.x);
#pragma unroll
            for (int i = 0; i < chunk.size; i++) {
                if (chunk.has(i)) counts.add(x[i]);
            }
        });
    } else {
        constexpr int in_flight = 8;
        for (i64 at = thread; at < a.set_length.value; at += in_flight * threads) {
            float x[in_flight];
#pragma unroll
            for (int i = 0; i < in_flight; i++) x[i] = value_of(a, run, at + i * threads);
#pragma unroll
            for (float value : x) counts.add(value);
        }
    }
    counts.flush();
    const Range range = Team{block_size}.reduce(counts.range);
    if (threadIdx.x == 0) a.block_ranges[blockIdx.x] = range;
}

struct LogCount {
    u64 bin, count;
};

DEVICE void finish_range(const LogHistogramArgs& a, i64 set) {
    Range range = Range::none();
    for (i64 part = threadIdx.x; part < a.parts; part += max_block_size) range.merge(a.block_ranges[part * a.sets + set]);
    range = Team{max_block_size}.reduce(range);
    if (threadIdx.x == 0) a.ranges.put(a.first_set + set, range.without_negative_zero());
}

// log_histogram_list lists the bins that are not empty, which are few. A block takes 1024
// bins and keeps their order; the host puts the blocks in theirs. A set's first block finishes its range.
KERNEL void __launch_bounds__(max_block_size) log_histogram_list(LogHistogramArgs a) {
    __shared__ u32 warps[max_block_size / warp_size], begin;
    const u64 count = static_cast<const u64*>(a.out)[thread_index()];
    const u32 lane = threadIdx.x % warp_size, warp = threadIdx.x / warp_size, filled = __ballot_sync(~0u, count != 0);
    if (lane == 0) warps[warp] = __popc(filled);
    __syncthreads();
    u32 before = __popc(filled & ((1u << lane) - 1));
    for (u32 i = 0; i < warp; i++) before += warps[i];
    if (threadIdx.x == max_block_size - 1) {
        const u32 length = before + (count != 0);
        begin = atomicAdd(&a.places[0], length);
        a.places[1 + 2 * blockIdx.x] = begin, a.places[2 + 2 * blockIdx.x] = begin + length;
    }
    __syncthreads();
    if (count) a.list[begin + before] = {u64(thread_index()) % LogCounts::bins, count};
    constexpr int blocks_per_set = LogCounts::bins / max_block_size;
    if (a.ranges.lo && blockIdx.x % blocks_per_set == 0) finish_range(a, blockIdx.x / blocks_per_set);
}

// One result for each set: a range, a sum, a largest magnitude.
//
// A first kernel walks the tensor by Rows or by Columns and leaves partial
// totals, which a second one finishes. The order of every addition depends on the
// plan alone, never on timing, so sums repeat exactly.
//
// A Total is a plain struct with none(), the total of no values, and merge().
#pragma once
#include "layout.cuh"
#include "walk.cuh"

// Plan divides the work. Package cudabackend draws it up.
struct Plan {
    Layout layout;
    i64 aligned;
    i64 team;       // Rows: the threads that share a piece, a power of two
    i64 pieces;     // Rows: runs times parts
    i64 width;      // Columns: the values in a row of the matrix
    Divisor parts;  // how many teams share a run, or blocks a column

    // The partial totals form a tensor [outer, sets, inner] of their own. Rows
    // leave none when each set is one piece.
    void* partials;
    i64 partials_per_set;
    Divisor partials_inner;
    i64 finish_team;

    i64 shared_bytes;  // for the launch
};

// Team is a power of two of neighbouring threads in one block.
struct Team {
    int size;

    DEVICE i64 number() const { return thread_index() >> (__ffs(size) - 1); }
    DEVICE int member() const { return threadIdx.x & (size - 1); }

    // reduce gives member 0 the team's total. The whole block calls it, once.
    template <class Total>
    DEVICE Total reduce(Total total) const {
        total = reduce_lanes(total, min(size, warp_size));
        if (size <= warp_size) return total;

        __shared__ Total warps[max_block_size / warp_size];
        int warp = threadIdx.x / warp_size;
        if (threadIdx.x % warp_size == 0) warps[warp] = total;
        __syncthreads();
        if (member() >= warp_size) return total;
        int count = size / warp_size;
        return reduce_lanes(member() < count ? warps[warp + member()] : Total::none(), count);
    }

    template <class Total>
    DEVICE static Total reduce_lanes(Total total, int lanes) {
#pragma unroll 1
        for (int distance = lanes / 2; distance > 0; distance /= 2) {
            u64 words[sizeof(Total) / 8];
            Total other;
            static_assert(sizeof words == sizeof total);
            memcpy(words, &total, sizeof words);
#pragma unroll
            for (u64& word : words) word = __shfl_down_sync(~0u, word, distance);
            memcpy(&other, words, sizeof words);
            total.merge(other);
        }
        return total;
    }
};

// Rows gives each team a piece of one run, so a thread meets a single set.
struct Rows {
    static constexpr int sets = 1;
    const Plan& plan;
    Team team;
    i64 piece;
    i64 set[sets];
    Span span;

    DEVICE explicit Rows(const Plan& plan) : Rows(plan, Team{int(plan.team)}.number()) {}

    DEVICE Rows(const Plan& plan, i64 piece) : plan(plan), team{int(plan.team)}, piece(piece) {
        plan.layout.small() ? locate(int(piece)) : locate(piece);
    }

    template <class Index>
    DEVICE void locate(Index piece) {
        const Index parts = plan.parts.value, number = plan.parts.quotient(piece), part = piece - number * parts;
        set[0] = plan.layout.sets.remainder(number);
        const Run run = piece < Index(plan.pieces) ? plan.layout.run(number) : Run{0, 0};
        const Index first = (Index(run.begin) & ~3) + 4 * (part * team.size + team.member());
        span = {run.begin, run.end, first, 4 * parts * team.size, plan.aligned != 0};
    }

    DEVICE bool leads() const { return team.member() == 0 && piece < plan.pieces; }

    template <class Total, class Emit>
    DEVICE void deliver(const Total (&totals)[sets], Emit emit) const {
        Total total = team.reduce(totals[0]);
        if (!leads()) return;
        if (plan.partials) {
            static_cast<Total*>(plan.partials)[piece] = total;
        } else {
            emit(set[0], total);
        }
    }
};

// Columns is for short runs that come round again and again, as on the last axis.
// It sees a matrix whose width is a whole number of rounds, and sends each thread
// down four columns, so a thread meets four sets: value i is in set[i % 4].
struct Columns {
    static constexpr int sets = 4;
    static constexpr int warps = block_size / warp_size;
    const Plan& plan;
    i64 part, column;
    i64 set[sets];
    Span span;

    DEVICE explicit Columns(const Plan& plan) : plan(plan) {
        u32 across = gridDim.x / u32(plan.parts.value);
        part = blockIdx.x / across;
        column = 4 * (i64(blockIdx.x % across) * warp_size + threadIdx.x % warp_size);
        plan.layout.quad_sets(column, set);
        i64 row = part * warps + threadIdx.x / warp_size;
        i64 end = column < plan.width ? plan.layout.count : 0;
        span = {0, end, row * plan.width + column, plan.parts.value * warps * plan.width, plan.aligned != 0};
    }

    template <class Total, class Emit>
    DEVICE void deliver(const Total (&totals)[sets], Emit) const {
        __shared__ Total upper[block_size / 2];
#pragma unroll
        for (int i = 0; i < sets; i++) {
            Total total = totals[i];
#pragma unroll 1
            for (int half = block_size / 2; half >= warp_size; half /= 2) {
                if (threadIdx.x >= half && threadIdx.x < 2 * half) upper[threadIdx.x - half] = total;
                __syncthreads();
                if (threadIdx.x < half) total.merge(upper[threadIdx.x]);
                __syncthreads();
            }
            if (threadIdx.x < warp_size && column < plan.width) {
                static_cast<Total*>(plan.partials)[part * plan.width + column + i] = total;
            }
        }
    }
};

// finish merges each set's partial totals, a team to a set.
template <class Total, class Emit>
DEVICE void finish(const Plan& plan, Emit emit) {
    Team team{int(plan.finish_team)};
    const i64 set = team.number(), sets = plan.layout.sets.value, inner = plan.partials_inner.value;
    const i64 count = set < sets ? plan.partials_per_set : 0;
    Total total = Total::none();
#pragma unroll 1
    for (i64 i = team.member(); i < count; i += team.size) {
        i64 outer = plan.partials_inner.quotient(i);
        total.merge(static_cast<const Total*>(plan.partials)[(outer * sets + set) * inner + i - outer * inner]);
    }
    total = team.reduce(total);
    if (team.member() == 0 && set < sets) emit(set, total);
}

// Store is the emit of a reduction whose result is the totals themselves.
template <class Total>
struct Store {
    Total* totals;
    DEVICE void operator()(i64 set, const Total& total) const { totals[set] = total; }
};

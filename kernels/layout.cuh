// Which values share a scale.
#pragma once
#include "common.cuh"

// Divisor divides by multiplying: a real 64-bit division costs more than the
// rest of a fake quantization.
struct Divisor {
    i64 value;
    u64 magic;    // ceil(2^(63+shift) / value)
    u32 magic32;  // ceil(2^(31+shift) / value), for dividends below 2^31
    int shift;    // ceil(log2 value)

    DEVICE i64 quotient(i64 n) const { return __umul64hi(2 * u64(n), magic) >> shift; }
    DEVICE int quotient(int n) const { return __umulhi(2 * u32(n), magic32) >> shift; }

    template <class Index>
    DEVICE Index remainder(Index n) const {
        return n - quotient(n) * Index(value);
    }
};

// Place is where a value lies: its set, and how many of the next four values,
// itself included, are in its run.
struct Place {
    i64 set;
    int left;
};

struct Run {
    i64 begin, end;
};

// Layout cuts a tensor into rows, and each row into runs of consecutive values
// that share a set. The runs take the sets in turn.
struct Layout {
    i64 count;
    Divisor row_length;
    Divisor run_length;  // a row's last run may be shorter
    Divisor runs_per_row;
    Divisor sets;

    // 32-bit arithmetic is three times as fast, and enough for most tensors.
    DEVICE bool small() const { return count <= 1 << 30; }

    DEVICE Place place(i64 index) const { return small() ? place_as(int(index)) : place_as(index); }

    template <class Index>
    DEVICE Place place_as(Index index) const {
        Index run = row_length.quotient(index), end = row_length.value;
        Index column = index - run * end;
        if (runs_per_row.value > 1) {
            Index group = run_length.quotient(column);
            run = run * Index(runs_per_row.value) + group;
            end = min(end, (group + 1) * Index(run_length.value));
        }
        return {sets.remainder(run), int(min(end - column, Index(4)))};
    }

    template <class Index>
    DEVICE Run run(Index number) const {
        const Index row = runs_per_row.quotient(number), row_begin = row * Index(row_length.value);
        const Index begin = row_begin + (number - row * Index(runs_per_row.value)) * Index(run_length.value);
        return {begin, min(begin + Index(run_length.value), row_begin + Index(row_length.value))};
    }

    // quad_sets finds the sets of four values in a row, and reports whether they
    // are all the same. Past the tensor's end it still names sets that exist.
    DEVICE bool quad_sets(i64 first, i64 (&set)[4]) const {
        const Place at = sets.value == 1 ? Place{0, 4} : place(first);
        set[0] = set[1] = set[2] = set[3] = at.set;
        if (at.left == 4) return true;
#pragma unroll
        for (int i = 1; i < 4; i++) {
            if (row_length.value == 1) {  // the last axis
                set[i] = set[i - 1] + 1 == sets.value ? 0 : set[i - 1] + 1;
            } else {
                set[i] = place(first + i).set;
            }
        }
        return false;
    }
};

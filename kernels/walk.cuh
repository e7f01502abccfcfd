// How a thread walks through memory.
//
// These kernels are bound by memory, which is fastest when each thread has
// several 16-byte loads in flight and its neighbours load the next 16 bytes. So a
// thread takes quads, four values from an index that four divides, in batches.
// The ends of a span, and buffers that are not aligned, go a quad at a time.
#pragma once
#include "layout.cuh"

// Values are a thread's share of a buffer, in registers.
template <class T, int N>
struct Values {
    T at[N];
    DEVICE T& operator[](int i) { return at[i]; }
    DEVICE const T& operator[](int i) const { return at[i]; }
};

template <class T>
struct alignas(4 * sizeof(T)) Quad {
    T at[4];
};

template <class T>
DEVICE void load_quad(T* values, const T* src) {
    if constexpr (sizeof(T) == 1) {
        // A word is taken apart only when it is used, so later loads need not wait for it.
        const u32 word = *reinterpret_cast<const u32*>(src);
        for (int i = 0; i < 4; i++) values[i] = T(word >> 8 * i);
    } else {
        const Quad<T> quad = *reinterpret_cast<const Quad<T>*>(src);
        for (int i = 0; i < 4; i++) values[i] = quad.at[i];
    }
}

template <class T>
DEVICE void store_quad(T* dst, const T* values) {
    *reinterpret_cast<Quad<T>*>(dst) = Quad<T>{{values[0], values[1], values[2], values[3]}};
}

// Batch is Quads whole, aligned quads.
template <int Quads>
struct Batch {
    static constexpr int size = 4 * Quads;
    i64 first, stride;

    DEVICE bool has(int) const { return true; }
    DEVICE i64 index(int i) const { return first + i / 4 * stride + i % 4; }

    template <class T>
    DEVICE Values<T, size> load(const T* src) const {
        Values<T, size> values;
#pragma unroll
        for (int i = 0; i < size; i += 4) load_quad(&values[i], src + index(i));
        return values;
    }

    template <class T>
    DEVICE void store(T* dst, const Values<T, size>& values) const {
#pragma unroll
        for (int i = 0; i < size; i += 4) store_quad(dst + index(i), &values[i]);
    }
};

// Single is one quad, which may lack some values. Those load as 0.
struct Single {
    static constexpr int size = 4;
    i64 first;
    int from, to;
    bool aligned;

    DEVICE bool has(int i) const { return i >= from && i < to; }
    DEVICE i64 index(int i) const { return first + i; }
    DEVICE bool whole() const { return aligned && from == 0 && to == 4; }

    template <class T>
    DEVICE Values<T, size> load(const T* src) const {
        Values<T, size> values;
        if (whole()) {
            load_quad(&values[0], src + first);
        } else {
            for (int i = 0; i < 4; i++) values[i] = has(i) ? src[first + i] : T(0);
        }
        return values;
    }

    template <class T>
    DEVICE void store(T* dst, const Values<T, size>& values) const {
        if (whole()) return store_quad(dst + first, &values[0]);
        for (int i = 0; i < 4; i++) {
            if (has(i)) dst[first + i] = values[i];
        }
    }
};

// Span is one thread's part of the values begin … end: the quads at first,
// first + stride, and so on.
struct Span {
    i64 begin, end, first, stride;
    bool aligned;

    DEVICE Single single(i64 at) const {
        return {at, int(max(begin - at, 0ll)), int(max(min(end - at, 4ll), 0ll)), aligned};
    }

    // each offers batches to fast, and gives slow the quads that do not fill a
    // batch, or that fast declines by returning false.
    template <int Quads, class Fast, class Slow>
    DEVICE void each(Fast fast, Slow slow) const {
        const i64 last_batch = aligned ? end - (Quads - 1) * stride - 4 : -1;
#pragma unroll 1
        for (i64 at = first; at < end;) {
            if (at >= begin && at <= last_batch && fast(Batch<Quads>{at, stride})) {
                at += Quads * stride;
            } else {
                slow(single(at));
                at += stride;
            }
        }
    }

    // each calls visit with batches and singles alike.
    template <int Quads, class Visit>
    DEVICE void each(Visit visit) const {
        each<Quads>([&](Batch<Quads> batch) { return visit(batch), true; }, visit);
    }
};

// Flat is the walk of a kernel that maps values to values. It cuts the tensor into
// tiles of Quads*stride values, and gives each thread one batch of a tile.
struct Flat {
    i64 count;
    Divisor stride;
    i64 aligned;
    bool repeats;  // every quad of a batch is in the same sets
    int quads;     // the host's record of Quads

    template <int Quads = 2, class Visit>
    DEVICE void each(Visit visit) const {
        const i64 at = 4 * thread_index(), skipped = stride.quotient(at) * stride.value;
        const i64 begin = Quads * skipped, end = min(begin + Quads * stride.value, count);
        Span{0, end, begin + at - skipped, stride.value, aligned != 0}.each<Quads>(visit);
    }
};

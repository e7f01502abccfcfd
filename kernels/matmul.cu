// Y = alpha * X·Wᵀ + bias, a tile of Y to a block. Arithmetic sets its pace.
//
// A block walks along the rows of X and W, a panel of columns at a time. While it
// multiplies one pair of panels from shared memory, the next is on its way to registers.
// A thread keeps Rows by Cols sums, so each value that it reads serves several of them.
#include "linear.cuh"

// Panel carries Depth columns of Height rows to shared memory, and transposes them there.
template <int Height, int Depth, int Threads, bool Aligned>
struct Panel {
    static constexpr int quads = Depth / 4, rows_at_once = Threads / quads, passes = Height / rows_at_once;
    static_assert(passes * rows_at_once == Height && quads <= 8);
    // A gap after every four columns sends the stores of a warp to different banks.
    static constexpr int quad_size = 4 * Height + warp_size / quads, size = quads * quad_size;

    DEVICE static int column(int k) { return k / 4 * quad_size + k % 4 * Height; }

    const int row = threadIdx.x / quads, col = threadIdx.x % quads * 4;
    const float* next[passes];
    Floats values[passes];

    // Rows past the matrix's end repeat its last one. Their sums are never written.
    DEVICE Panel(const Matrix& m, int top, int left) {
#pragma unroll
        for (int i = 0; i < passes; i++) next[i] = m.row(min(top + row + i * rows_at_once, m.rows - 1)) + left + col;
    }

    // fetch takes the next count columns, and pads them with zeros.
    DEVICE void fetch(int count) {
#pragma unroll
        for (int i = 0; i < passes; i++) {
            const bool all = count == Depth;
            values[i] = {};
            if (Aligned && (all || col < count)) load_quad(&values[i][0], next[i]);
            for (int k = 0; k < 4; k++) {
                if (!Aligned && (all || col + k < count)) values[i][k] = next[i][k];
            }
            next[i] += count;
        }
    }

    DEVICE void store(float* shared) const {
#pragma unroll
        for (int i = 0; i < passes; i++) {
            for (int k = 0; k < 4; k++) shared[col / 4 * quad_size + k * Height + row + i * rows_at_once] = values[i][k];
        }
    }
};

// Sums are one thread's part of a tile: squares of 4 by 4, between which lie the other lanes'.
template <int Rows, int Cols>
struct Sums {
    static constexpr int down = Rows / 4, across = Cols / 4, row_gap = 4 * lane_rows, col_gap = 4 * lane_cols;
    Floats squares[down][across][4] = {};

    // Factors are the thread's values of one column of X, and of W.
    struct Factors {
        float x[Rows], w[Cols];

        DEVICE void read(const float* x_column, const float* w_column) {
#pragma unroll
            for (int i = 0; i < down; i++) load_quad(&x[4 * i], x_column + i * row_gap);
#pragma unroll
            for (int j = 0; j < across; j++) load_quad(&w[4 * j], w_column + j * col_gap);
        }
    };

    DEVICE Floats& quad(int i, int j) { return squares[i / 4][j][i % 4]; }

    DEVICE void add(const Factors& f) {
#pragma unroll
        for (int i = 0; i < Rows; i++) {
#pragma unroll
            for (int j = 0; j < Cols; j++) quad(i, j / 4)[j % 4] = fmaf(f.x[i], f.w[j], quad(i, j / 4)[j % 4]);
        }
    }

    // merge adds the sums of every slice of Threads threads to the first one's.
    template <int Slices, int Threads>
    DEVICE void merge(float* shared) {
        const int slice = threadIdx.x / Threads;
#pragma unroll 1
        for (int half = Slices / 2; half > 0; half /= 2) {
            float* const own = shared + (slice & (half - 1)) * Threads * Rows * Cols + threadIdx.x % Threads * 4;
            __syncthreads();
            if (slice >= half && slice < 2 * half) {
#pragma unroll
                for (int n = 0; n < Rows * across; n++) store_quad(own + 4 * Threads * n, &quad(n / across, n % across)[0]);
            }
            __syncthreads();
            if (slice >= half) continue;
#pragma unroll
            for (int n = 0; n < Rows * across; n++) {
                Floats other;
                load_quad(&other[0], own + 4 * Threads * n);
                for (int k = 0; k < 4; k++) quad(n / across, n % across)[k] += other[k];
            }
        }
    }
};

// multiply makes a tile of Height by Width. A small tile has work for few warps, so
// Slices sets of them share the columns of each panel.
template <int Height, int Width, int Depth, int Rows, int Cols, int Slices, bool Aligned = true>
DEVICE void multiply(const LinearArgs& a) {
    constexpr int slice_threads = Height * Width / (Rows * Cols), threads = Slices * slice_threads, steps = Depth / Slices;
    constexpr int warps_across = Width / (lane_cols * Cols);
    using X = Panel<Height, Depth, threads, Aligned>;
    using W = Panel<Width, Depth, threads, Aligned>;
    using Own = Sums<Rows, Cols>;
    constexpr int pair = X::size + W::size;
    static_assert(steps % 4 == 0 && Slices / 2 * Height * Width <= 2 * pair);
    alignas(16) __shared__ float shared[2 * pair];

    // Neighbouring blocks share their rows of W, which is the larger matrix.
    const u32 down = (a.y.rows + Height - 1) / Height, across = (a.y.cols + Width - 1) / Width;
    const int top = blockIdx.x % down * Height, left = blockIdx.x / down % across * Width, split = blockIdx.x / down / across;
    const int begin = split * a.split_length, length = min(a.split_length, a.x.cols - begin);

    const int slice = Slices > 1 ? threadIdx.x / slice_threads : 0, place = threadIdx.x % slice_threads / warp_size;
    const int row = place / warps_across * lane_rows * Rows + 4 * lane_row();
    const int col = place % warps_across * lane_cols * Cols + 4 * lane_col();
    const float* const x_own = shared + X::column(slice * steps) + row;
    const float* const w_own = shared + X::size + W::column(slice * steps) + col;

    // The short panel goes first, so that the loop need not look for the end.
    X x(a.x, top, begin);
    W w(a.w, left, begin);
    x.fetch((length - 1) % Depth + 1), w.fetch((length - 1) % Depth + 1);

    Own sums;
    typename Own::Factors factors[2] = {};  // one is read while the other is multiplied
    int at = 0;
#pragma unroll 1
    for (int remaining = (length - 1) / Depth; remaining >= 0; remaining--, at = pair - at) {
        x.store(shared + at), w.store(shared + at + X::size);
        // After the barrier, the compiler would put off these loads until they are needed.
        if (remaining > 0) x.fetch(Depth), w.fetch(Depth);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < steps; k++) {
            factors[k % 2].read(x_own + at + X::column(k), w_own + at + W::column(k));
            sums.add(factors[(k + 1) % 2]);
        }
    }
    sums.add(factors[1]);

    sums.template merge<Slices, slice_threads>(shared);
    if (slice > 0) return;
    const Matrix y = a.y.window(split * a.y.rows, a.y.rows, 0, a.y.cols);
#pragma unroll
    for (int i = 0; i < Own::down; i++) {
#pragma unroll
        for (int j = 0; j < Own::across; j++) a.write(y, top + row + i * Own::row_gap, left + col + j * Own::col_gap, sums.squares[i][j]);
    }
}

// The table of tilings in package cudabackend repeats these sizes.
KERNEL void __launch_bounds__(128, 2) matmul_large(LinearArgs a) { multiply<128, 128, 8, 16, 8, 1>(a); }
KERNEL void __launch_bounds__(128, 3) matmul_small(LinearArgs a) { multiply<32, 64, 32, 8, 8, 4>(a); }
KERNEL void __launch_bounds__(128, 3) matmul_unaligned(LinearArgs a) { multiply<64, 64, 16, 8, 8, 2, false>(a); }

// matmul_finish adds up the splits, which it finds in X.
KERNEL void matmul_finish(LinearArgs a) {
    const auto [row, col] = thread_cell(a.quads_per_row, 4);
    if (row >= a.y.rows) return;
    Floats sum[1] = {};
#pragma unroll 4
    for (int split = 0; split < a.splits; split++) {
        Floats part;
        load_quad(&part[0], a.x.row(split * a.y.rows + row) + col);
        for (int j = 0; j < 4; j++) sum[0][j] += part[j];
    }
    a.write(a.y, row, col, sum);
}

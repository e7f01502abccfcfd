// Causal attention for many queries, in tiles, as in FlashAttention (Dao et al., 2022).
// The scores never leave the chip, and arithmetic sets its pace.
//
// A block keeps its queries in shared memory, and a tile of keys and a tile of values take
// turns beside them. A head is padded with zeros to Size values.
#include "attention.cuh"

// Tile carries Height rows of a head to shared memory, by way of registers.
template <int Height, int Size, int Threads>
struct Tile {
    static constexpr int stride = Size + 4;  // so that eight rows meet every bank
    static constexpr int quads = Size / 4, rows_at_once = Threads / quads, passes = Height / rows_at_once;
    static_assert(passes * rows_at_once == Height);

    const int row = threadIdx.x / quads, col = threadIdx.x % quads * 4;
    Floats values[passes];

    DEVICE void fetch(const Matrix& m, int top) {
        const float* const first = m.row(top + row) + col;
        const int rows = m.rows - top - row, cols = m.cols - col;
#pragma unroll
        for (Floats& quad : values) quad = {};
        if (m.aligned() && m.cols % 4 == 0) {
#pragma unroll
            for (int i = 0; i < passes; i++) {
                if (i * rows_at_once < rows && cols > 0) load_quad(&values[i][0], first + i * rows_at_once * m.stride);
            }
            return;
        }
#pragma unroll
        for (int n = 0; n < 4 * passes; n++) {
            if (n / 4 * rows_at_once < rows && n % 4 < cols) values[n / 4][n % 4] = first[n / 4 * rows_at_once * m.stride + n % 4];
        }
    }

    // store replaces the tile in shared memory, once the whole block has done with it.
    DEVICE void store(float (*shared)[stride]) const {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < passes; i++) store_quad(&shared[row + i * rows_at_once][col], &values[i][0]);
        __syncthreads();
    }
};

// attend gives a row of lanes Rows queries. Its lanes share the keys of a tile, and then
// the columns of the values.
template <int Size, int Queries, int Keys, int Rows>
DEVICE void attend(const AttentionArgs& a) {
    constexpr int threads = Queries / Rows * lane_cols, own_keys = Keys / lane_cols, own_quads = Size / 4 / lane_cols;
    using KeyTile = Tile<Keys, Size, threads>;
    alignas(16) __shared__ float queries[Queries][KeyTile::stride], tile[Keys][KeyTile::stride], weights[Queries][Keys + lane_cols];

    const Head h = a.head();
    const int top = a.part() * Queries, end = min(h.last_key(top + Queries), h.k.rows);
    const auto row = [](int i) { return (warp() * Rows + i) * lane_rows + lane_row(); };
    const auto key = [](int j) { return j * lane_cols + lane_col(); };

    KeyTile next;
    next.fetch(h.k, 0);
    Tile<Queries, Size, threads> own;
    own.fetch(h.q, top);
    own.store(queries);

    Floats out[Rows][own_quads] = {};
    float highest[Rows], total[Rows] = {};
#pragma unroll
    for (float& score : highest) score = -infinity();

#pragma unroll 1
    for (int first = 0; first < end; first += Keys) {
        next.store(tile);
        next.fetch(h.v, first);
        float scores[Rows][own_keys] = {};
#pragma unroll 4
        for (int d = 0; d < Size; d += 4) {
            Floats q[Rows], k[own_keys];
#pragma unroll
            for (int i = 0; i < Rows; i++) load_quad(&q[i][0], &queries[row(i)][d]);
#pragma unroll
            for (int j = 0; j < own_keys; j++) load_quad(&k[j][0], &tile[key(j)][d]);
#pragma unroll
            for (int n = 0; n < 4 * Rows; n++) {
#pragma unroll
                for (int j = 0; j < own_keys; j++) scores[n % Rows][j] = fmaf(q[n % Rows][n / Rows], k[j][n / Rows], scores[n % Rows][j]);
            }
        }

#pragma unroll
        for (int i = 0; i < Rows; i++) {
            float high = highest[i];
#pragma unroll
            for (int j = 0; j < own_keys; j++) {
                scores[i][j] = first + key(j) <= h.last_key(top + row(i)) ? scores[i][j] * a.scale : -infinity();
                high = fmaxf(high, scores[i][j]);
            }
            high = across_lanes<lane_col_bits>(high, Max());
            const float shrink = exp2f(highest[i] - high);
            highest[i] = high, total[i] *= shrink;
#pragma unroll
            for (int n = 0; n < 4 * own_quads; n++) out[i][n / 4][n % 4] *= shrink;
#pragma unroll
            for (int j = 0; j < own_keys; j++) total[i] += weights[row(i)][key(j)] = exp2f(scores[i][j] - high);
        }

        next.store(tile);
        if (first + Keys < end) next.fetch(h.k, first + Keys);
#pragma unroll 2
        for (int j = 0; j < Keys; j += 4) {
            Floats p[Rows];
#pragma unroll
            for (int i = 0; i < Rows; i++) load_quad(&p[i][0], &weights[row(i)][j]);
#pragma unroll
            for (int n = 0; n < 4 * own_quads; n++) {
                const int step = n / own_quads, quad = n % own_quads;
                Floats v;
                load_quad(&v[0], &tile[j + step][4 * key(quad)]);
#pragma unroll
                for (int i = 0; i < Rows; i++) {
                    for (int d = 0; d < 4; d++) out[i][quad][d] = fmaf(p[i][step], v[d], out[i][quad][d]);
                }
            }
        }
    }

#pragma unroll
    for (int i = 0; i < Rows; i++) {
        const float inverse = 1 / across_lanes<lane_col_bits>(total[i], Sum());
#pragma unroll
        for (int quad = 0; quad < own_quads; quad++) {
            for (int d = 0; d < 4; d++) out[i][quad][d] *= inverse;
            if (top + row(i) < h.y.rows) h.y.store(top + row(i), 4 * key(quad), out[i][quad]);
        }
    }
}

// The table of head sizes in package cudabackend repeats the numbers of queries.
KERNEL void __launch_bounds__(128, 3) attend_32(AttentionArgs a) { attend<32, 64, 64, 4>(a); }
KERNEL void __launch_bounds__(128, 3) attend_64(AttentionArgs a) { attend<64, 64, 32, 4>(a); }
KERNEL void __launch_bounds__(128, 2) attend_128(AttentionArgs a) { attend<128, 64, 16, 4>(a); }
KERNEL void __launch_bounds__(128, 3) attend_256(AttentionArgs a) { attend<256, 16, 16, 1>(a); }

// Products of tiles of 16 rows, by one warp: on tensor cores in bf16, and by plain arithmetic in f32.
#pragma once
#include "matrix.cuh"

// As in model/ops/cuda/attention.rs.
constexpr u32 TILE = 16, SLICE = 64;

// A lane's share of 16 rows of 8 * BLOCKS sums, in the layout of PTX's `mma`: four lanes have a row
// and the one eight below it.
template <int BLOCKS> struct Sums {
    float at[BLOCKS][4] = {};
};

INLINE u32 lane_row(int i) { return threadIdx.x / 4 + i / 2 * 8; }
INLINE u32 lane_column(int block, int i) { return 8 * block + threadIdx.x % 4 * 2 + i % 2; }

// Up to SLICE columns of a matrix's rows from `row` on.
struct Region {
    u32 row, column, width;
};

// In shared memory. The padding puts its rows in different banks.
template <class T> struct alignas(16) Tile {
    static constexpr u32 VECTOR = 16 / sizeof(T);
    T at[TILE][SLICE + VECTOR];

    static INLINE bool is_aligned(Region region) { return (region.column | region.width) % VECTOR == 0; }

    // What lies outside the region or the matrix becomes zero.
    INLINE void read(Matrix from, Region region) {
        __syncwarp();
        if (is_aligned(region)) {
            uint4 vectors[TILE * SLICE / VECTOR / WARP];
            auto place = [](int j) {
                u32 first = (j * WARP + threadIdx.x) * VECTOR;
                return Place{first / SLICE, first % SLICE};
            };
            EACH(j, TILE * SLICE / VECTOR / WARP) {
                auto [row, column] = place(j);
                bool exists = region.row + row < from.rows && column < region.width;
                vectors[j] = exists ? *(uint4 *)from.at<T>(region.row + row, region.column + column) : uint4{};
            }
            EACH(j, TILE * SLICE / VECTOR / WARP) *(uint4 *)&at[place(j).row][place(j).column] = vectors[j];
        } else {
            for (u32 place = threadIdx.x; place < TILE * SLICE; place += WARP) {
                u32 row = place / SLICE, column = place % SLICE;
                bool exists = region.row + row < from.rows && column < region.width;
                at[row][column] = exists ? *from.at<T>(region.row + row, region.column + column) : T(0.f);
            }
        }
        __syncwarp();
    }

    // Through the tile, so that the warp writes whole rows.
    INLINE void write(const Sums<SLICE / 8> &sums, Matrix to, Region region) {
        __syncwarp();
        EACH(block, SLICE / 8) EACH(i, 4) at[lane_row(i)][lane_column(block, i)] = sums.at[block][i];
        __syncwarp();
        u32 step = is_aligned(region) ? VECTOR : 1;
        for (u32 place = threadIdx.x * step; place < TILE * SLICE; place += WARP * step) {
            u32 row = place / SLICE, column = place % SLICE;
            if (region.row + row >= to.rows || column >= region.width) continue;
            T *target = to.at<T>(region.row + row, region.column + column);
            if (step == 1) *target = at[row][column];
            else *(uint4 *)target = *(uint4 *)&at[row][column];
        }
    }
};

// `sums += left * transposed right`, over their first `depth` columns.
INLINE void add_dots_of_rows(Sums<2> &sums, const Tile<float> &left, const Tile<float> &right, u32 depth) {
    for (u32 k = 0; k < depth; k++)
        EACH(block, 2) EACH(i, 4) sums.at[block][i] += left.at[lane_row(i)][k] * right.at[lane_column(block, i)][k];
}

// `sums += weights * rows`, in the first `width` columns.
INLINE void add_mix_of_rows(Sums<SLICE / 8> &sums, const Sums<2> &weights, const Tile<float> &rows, u32 width) {
    EACH(k, TILE) {
        float weight[2];
        EACH(half, 2)
            weight[half] = __shfl_sync(ALL_LANES, weights.at[k / 8][2 * half + k % 2], threadIdx.x / 4 * 4 + k % 8 / 2);
        EACH(block, SLICE / 8) if (8 * block < width)
            EACH(i, 4) sums.at[block][i] += weight[i / 2] * rows.at[k][lane_column(block, i)];
    }
}

#if __CUDA_ARCH__ >= 800
// The quarters of 16 columns of a tile: the left ones, upper then lower, and then the right ones.
template <bool TRANSPOSED> INLINE uint4 quarters(const Tile<bf16> &tile, u32 column) {
    u32 address = __cvta_generic_to_shared(&tile.at[threadIdx.x % 16][column + threadIdx.x / 16 * 8]);
    uint4 q;
    if constexpr (TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(q.x), "=r"(q.y), "=r"(q.z), "=r"(q.w) : "r"(address) : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(q.x), "=r"(q.y), "=r"(q.z), "=r"(q.w) : "r"(address) : "memory");
    return q;
}

INLINE void mma(float (&sums)[4], uint4 left, u32 right_first, u32 right_second) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right_first), "r"(right_second));
}

INLINE void add_dots_of_rows(Sums<2> &sums, const Tile<bf16> &left, const Tile<bf16> &right, u32 depth) {
    EACH(k, SLICE / 16) if (16 * k < depth) {
        uint4 a = quarters<false>(left, 16 * k), b = quarters<false>(right, 16 * k);
        mma(sums.at[0], a, b.x, b.z), mma(sums.at[1], a, b.y, b.w);
    }
}

INLINE void add_mix_of_rows(Sums<SLICE / 8> &sums, const Sums<2> &weights, const Tile<bf16> &rows, u32 width) {
    auto &w = weights.at;
    uint4 a = {pack(w[0][0], w[0][1]), pack(w[0][2], w[0][3]), pack(w[1][0], w[1][1]), pack(w[1][2], w[1][3])};
    EACH(n, SLICE / 16) if (16 * n < width) {
        uint4 b = quarters<true>(rows, 16 * n);
        mma(sums.at[2 * n], a, b.x, b.y), mma(sums.at[2 * n + 1], a, b.z, b.w);
    }
}
#endif

// Both kinds of attention over packed rows, in the manner of FlashAttention: the weights are never
// stored. A block is one warp, and takes a tile of rows (x), a head (y), and a slice of its columns (z).
#pragma once
#include "tile.cuh"

enum Part { QUERY, KEY, VALUE };

struct Range {
    u32 start, end;
    INLINE bool has(u32 row) const { return start <= row && row < end; }
};

struct Attention {
    // A row is its query, key and value, each split into heads.
    Matrix qkv;
    const u32 *owners, *starts;
    // Zero where a group is a set, in which each row sees all.
    u32 window;
    float scale;

    INLINE u32 head_width() const { return qkv.columns / 3 / gridDim.y; }
    INLINE u32 first_row() const { return blockIdx.x * TILE; }

    // Of this head. What is as wide as one part, as the mix is, has its columns where the queries do.
    INLINE Region region(Part part, u32 row, u32 slice) const {
        u32 column = (part * gridDim.y + blockIdx.y) * head_width() + slice * SLICE;
        return {row, column, min(SLICE, head_width() - slice * SLICE)};
    }

    // The keys that a query sees, or the queries that see a key. Both ends rise with the row.
    template <bool OF_KEY> INLINE Range partners(u32 row) const {
        row = min(row, qkv.rows - 1);
        u32 start = starts[owners[row]], end = starts[owners[row] + 1];
        if (!window) return {start, end};
        return OF_KEY ? Range{row, min(end, row + window)} : Range{row + 1 - min(window, row + 1 - start), row + 1};
    }

    template <bool OF_KEY> INLINE Range partners_of_tile() const {
        return {partners<OF_KEY>(first_row()).start, partners<OF_KEY>(first_row() + TILE - 1).end};
    }

    // With the slopes of `Attention::alibi_slope`.
    INLINE float logit(float dot, u32 query, u32 key) const {
        float slope = window ? 1.f / (2 << blockIdx.y * 8 / gridDim.y) : 0;
        return dot * scale - slope * int(query - key);
    }
};

// The dot products, over the whole head, of the block's rows with those from `other_row` on. The block's
// own slice comes last, and so stays in the tiles. If it is the only one, `own` is read only once.
template <class T>
INLINE Sums<2> dots(const Attention &attention, Tile<T> &own, Matrix own_matrix, Part own_part, bool is_first,
                    Tile<T> &other, Matrix other_matrix, Part other_part, u32 other_row) {
    Sums<2> sums;
    for (u32 turn = 1; turn <= gridDim.z; turn++) {
        u32 slice = (blockIdx.z + turn) % gridDim.z;
        Region region = attention.region(other_part, other_row, slice);
        if (is_first || gridDim.z > 1) own.read(own_matrix, attention.region(own_part, attention.first_row(), slice));
        other.read(other_matrix, region);
        add_dots_of_rows(sums, own, other, region.width);
    }
    return sums;
}

// `log_sums` gets the logarithm of each softmax's denominator, by row and head.
template <class T> INLINE void attend(Attention attention, Matrix mixed, Matrix log_sums) {
    __shared__ Tile<T> queries, others;
    Matrix qkv = attention.qkv;
    u32 first = attention.first_row();
    Range all = attention.partners_of_tile<false>(), seen[2];
    EACH(half, 2) seen[half] = attention.partners<false>(first + lane_row(2 * half));
    float largest[2] = {-1e30f, -1e30f}, total[2] = {};
    Sums<SLICE / 8> mix;
    for (u32 keys = all.start; keys < all.end; keys += TILE) {
        Sums<2> weights = dots(attention, queries, qkv, QUERY, keys == all.start, others, qkv, KEY, keys);
        float top[2] = {largest[0], largest[1]}, fading[2];
        EACH(block, 2) EACH(i, 4) {
            u32 key = keys + lane_column(block, i);
            float &logit = weights.at[block][i];
            logit = seen[i / 2].has(key) ? attention.logit(logit, first + lane_row(i), key) : -INFINITY;
            top[i / 2] = fmaxf(top[i / 2], logit);
        }
        EACH(half, 2) {
            top[half] = max_over(4, top[half]), fading[half] = __expf(largest[half] - top[half]);
            largest[half] = top[half], total[half] *= fading[half];
        }
        EACH(block, 2) EACH(i, 4) total[i / 2] += weights.at[block][i] = __expf(weights.at[block][i] - top[i / 2]);
        EACH(block, SLICE / 8) EACH(i, 4) mix.at[block][i] *= fading[i / 2];
        Region values = attention.region(VALUE, keys, blockIdx.z);
        others.read(qkv, values);
        add_mix_of_rows(mix, weights, others, values.width);
    }
    EACH(half, 2) {
        u32 row = first + lane_row(2 * half);
        total[half] = sum_over(4, total[half]);
        if (row < qkv.rows && blockIdx.z == 0 && threadIdx.x % 4 == 0)
            log_sums.set(row, blockIdx.y, largest[half] + logf(total[half]));
        total[half] = 1 / total[half];
    }
    EACH(block, SLICE / 8) EACH(i, 4) mix.at[block][i] *= total[i / 2];
    others.write(mix, mixed, attention.region(QUERY, first, blockIdx.z));
}

// Writes the gradient of the block's queries, or else of its keys and values. The first also leaves in
// `means` what the second needs: the dot product of each row's mix with its gradient.
template <class T, bool OF_KEY>
INLINE void attend_backward(Attention attention, Matrix mixed, Matrix log_sums, Matrix gradient, Matrix means,
                            Matrix to_qkv) {
    __shared__ Tile<T> own[2], other[2];
    Matrix qkv = attention.qkv;
    u32 first = attention.first_row(), width = attention.region(QUERY, 0, blockIdx.z).width;
    Range all = attention.partners_of_tile<OF_KEY>(), seen[2];
    EACH(half, 2) seen[half] = attention.partners<OF_KEY>(first + lane_row(2 * half));
    float own_means[2] = {};
    if constexpr (!OF_KEY) {
        Sums<2> products = dots(attention, own[1], gradient, QUERY, true, other[1], mixed, QUERY, first);
        EACH(block, 2) EACH(i, 4) if (lane_row(i) == lane_column(block, i)) own_means[i / 2] = products.at[block][i];
        EACH(half, 2) {
            u32 row = first + lane_row(2 * half);
            own_means[half] = sum_over(4, own_means[half]);
            if (row < qkv.rows && blockIdx.z == 0 && threadIdx.x % 4 == 0) means.set(row, blockIdx.y, own_means[half]);
        }
    }
    Sums<SLICE / 8> to_own, to_values;
    for (u32 others = all.start; others < all.end; others += TILE) {
        bool is_first = others == all.start;
        Sums<2> weights = dots(attention, own[0], qkv, OF_KEY ? KEY : QUERY, is_first, other[0], qkv,
                               OF_KEY ? QUERY : KEY, others);
        Sums<2> slopes = OF_KEY ? dots(attention, own[1], qkv, VALUE, is_first, other[1], gradient, QUERY, others)
                                : dots(attention, own[1], gradient, QUERY, false, other[1], qkv, VALUE, others);
        EACH(block, 2) EACH(i, 4) {
            u32 row = first + lane_row(i), partner = others + lane_column(block, i);
            u32 query = min(OF_KEY ? partner : row, qkv.rows - 1), key = OF_KEY ? row : partner;
            float &weight = weights.at[block][i], &slope = slopes.at[block][i];
            float log_weight = attention.logit(weight, query, key) - *log_sums.at<float>(query, blockIdx.y);
            float mean = OF_KEY ? *means.at<float>(query, blockIdx.y) : own_means[i / 2];
            weight = row < qkv.rows && seen[i / 2].has(partner) ? __expf(log_weight) : 0;
            slope = weight * (slope - mean) * attention.scale;
        }
        add_mix_of_rows(to_own, slopes, other[0], width);
        if constexpr (OF_KEY) add_mix_of_rows(to_values, weights, other[1], width);
    }
    own[0].write(to_own, to_qkv, attention.region(OF_KEY ? KEY : QUERY, first, blockIdx.z));
    if constexpr (OF_KEY) own[1].write(to_values, to_qkv, attention.region(VALUE, first, blockIdx.z));
}

// These have a kernel for each type, since the tiles of one type should not cost the other its occupancy.
#define ATTENTION(name, ...)                                                                                  \
    extern "C" __global__ __launch_bounds__(WARP) void name(Matrix qkv, const u32 *owners, const u32 *starts, \
                                                            u32 window, float scale, __VA_ARGS__)
#define ATTENTION_KERNELS(T, suffix)                                                                          \
    ATTENTION(attend_##suffix, Matrix mixed, Matrix log_sums) {                                               \
        attend<T>({qkv, owners, starts, window, scale}, mixed, log_sums);                                     \
    }                                                                                                         \
    ATTENTION(to_queries_##suffix, Matrix mixed, Matrix log_sums, Matrix gradient, Matrix means, Matrix out) { \
        attend_backward<T, false>({qkv, owners, starts, window, scale}, mixed, log_sums, gradient, means, out); \
    }                                                                                                         \
    ATTENTION(to_keys_##suffix, Matrix mixed, Matrix log_sums, Matrix gradient, Matrix means, Matrix out) {   \
        attend_backward<T, true>({qkv, owners, starts, window, scale}, mixed, log_sums, gradient, means, out); \
    }

ATTENTION_KERNELS(float, f32)
#if __CUDA_ARCH__ >= 800
ATTENTION_KERNELS(bf16, bf16)
#endif

// The best few rows of each group.
#pragma once
#include "matrix.cuh"

constexpr u32 UNLISTED = ~0u;

// Greater for a better score. Even NaN has a place, so that no two rows get the same rank.
INLINE u32 merit(float score) {
    u32 bits = __float_as_uint(score);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

// Gives each row its place on the lists, and each place its row and rank. Equal scores keep their order.
KERNEL rank_rows(Matrix scores, const u32 *owners, const u32 *starts, const u32 *list_starts, u32 *places,
                 uint2 *listed) {
    u32 row = thread_number();
    if (row >= scores.rows) return;
    u32 group = owners[row], own = merit(scores.get(row, 0)), rank = 0;
    for (u32 other = starts[group], end = starts[group + 1]; other < end; other++) {
        u32 rival = merit(scores.get(other, 0));
        rank += rival > own || (rival == own && other < row);
    }
    u32 place = list_starts[group] + rank;
    bool is_listed = place < list_starts[group + 1];
    places[row] = is_listed ? place : UNLISTED;
    if (is_listed) listed[place] = {row, rank};
}

// The ids of the listed rows, each with one more for its rank.
KERNEL list_ids(const u16 *ids, u32 per_row, const uint2 *listed, u32 count, u32 first_rank, u16 *out) {
    u32 place = thread_number() / (per_row + 1), column = thread_number() % (per_row + 1);
    if (place >= count) return;
    auto [row, rank] = listed[place];
    out[thread_number()] = column < per_row ? ids[size_t(row) * per_row + column] : first_rank + rank;
}

KERNEL correct(Matrix scores, const u32 *places, Matrix corrections, Matrix out) {
    u32 row = thread_number();
    if (row >= scores.rows) return;
    out.set(row, 0, scores.get(row, 0) + (places[row] == UNLISTED ? 0 : corrections.get(places[row], 0)));
}

KERNEL correct_backward(Matrix gradient, const uint2 *listed, Matrix to_corrections) {
    u32 place = thread_number();
    if (place < to_corrections.rows) to_corrections.set(place, 0, gradient.get(listed[place].x, 0));
}

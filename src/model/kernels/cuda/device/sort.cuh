// One pass of a stable radix sort of ids, by the byte at `shift`. A warp takes a chunk of the ids.
// `counts` has a row for each digit, and a column for each chunk.
#pragma once
#include "matrix.cuh"

constexpr u32 DIGITS = 256;

KERNEL count_digits(const u16 *ids, u32 count, u32 chunk_length, u32 shift, u32 *counts) {
    __shared__ u32 all[BLOCK / WARP][DIGITS];
    u32 chunk = thread_number() / WARP, lane = threadIdx.x % WARP, *own = all[threadIdx.x / WARP];
    u32 chunks = (count + chunk_length - 1) / chunk_length, end = min(count, (chunk + 1) * chunk_length);
    if (chunk >= chunks) return;
    for (u32 digit = lane; digit < DIGITS; digit += WARP) own[digit] = 0;
    __syncwarp();
    // Sums of integers are the same in any order.
#pragma unroll 8
    for (u32 place = chunk * chunk_length + lane; place < end; place += WARP)
        atomicAdd(&own[(ids[place] >> shift) % DIGITS], 1);
    __syncwarp();
    for (u32 digit = lane; digit < DIGITS; digit += WARP) counts[digit * chunks + chunk] = own[digit];
}

// A block replaces each count of its row by the sum of those before it, and gives any `totals` the whole.
KERNEL scan_rows(u32 *counts, u32 length, u32 *totals) {
    __shared__ u32 by_warp[BLOCK / WARP];
    u32 *row = counts + blockIdx.x * length, piece = (length + BLOCK - 1) / BLOCK, lane = threadIdx.x % WARP;
    u32 start = threadIdx.x * piece, end = min(length, start + piece), own = 0;
    for (u32 place = start; place < end; place++) own += row[place];
    u32 through = own;
    for (u32 step = 1; step < WARP; step *= 2) {
        u32 earlier = __shfl_up_sync(ALL_LANES, through, step);
        if (lane >= step) through += earlier;
    }
    if (lane == WARP - 1) by_warp[threadIdx.x / WARP] = through;
    __syncthreads();
    u32 before = through - own;
    for (u32 warp = 0; warp < threadIdx.x / WARP; warp++) before += by_warp[warp];
    for (u32 place = start; place < end; place++) {
        u32 here = row[place];
        row[place] = before, before += here;
    }
    if (totals && threadIdx.x == BLOCK - 1) totals[blockIdx.x] = before;
}

// `counts` and `totals` are scanned. Without `rows`, the ids lie in rows of `per_row`.
KERNEL place_digits(const u16 *ids, const u32 *rows, u32 per_row, u32 count, u32 chunk_length, u32 shift,
                    const u32 *counts, const u32 *totals, u16 *sorted_ids, u32 *sorted_rows) {
    constexpr int IN_FLIGHT = 8;
    __shared__ u32 all[BLOCK / WARP][DIGITS];
    u32 chunk = thread_number() / WARP, lane = threadIdx.x % WARP, *next = all[threadIdx.x / WARP];
    u32 chunks = (count + chunk_length - 1) / chunk_length, end = min(count, (chunk + 1) * chunk_length);
    if (chunk >= chunks) return;
    for (u32 digit = lane; digit < DIGITS; digit += WARP) next[digit] = totals[digit] + counts[digit * chunks + chunk];
    __syncwarp();
    for (u32 first = chunk * chunk_length; first < end; first += IN_FLIGHT * WARP) {
        u32 id[IN_FLIGHT], row[IN_FLIGHT];
        EACH(j, IN_FLIGHT) {
            u32 place = min(first + j * WARP + lane, end - 1);
            id[j] = ids[place], row[j] = rows ? rows[place] : place / per_row;
        }
        EACH(j, IN_FLIGHT) {
            bool exists = first + j * WARP + lane < end;
            u32 digit = (id[j] >> shift) % DIGITS, peers = __match_any_sync(ALL_LANES, exists ? digit : DIGITS);
            u32 rank = __popc(peers & ((1u << lane) - 1)), to = next[digit] + rank;
            __syncwarp();
            if (exists) {
                if (rank == 0) next[digit] = to + __popc(peers);
                sorted_ids[to] = id[j], sorted_rows[to] = row[j];
            }
            __syncwarp();
        }
    }
}

// Matrices of either type, and what all kernels share.
#pragma once
#include <cuda_bf16.h>

#define KERNEL extern "C" __global__ __launch_bounds__(BLOCK) void
#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

using u16 = unsigned short;
using u32 = unsigned;
using bf16 = __nv_bfloat16;

constexpr u32 BLOCK = 256, WARP = 32, ALL_LANES = ~0u;

// A thread moves this many neighbouring values at a time, in one or two accesses of 16 bytes.
struct Eight {
    float at[8];
    INLINE float &operator[](int i) { return at[i]; }
};

INLINE Eight load(const float *from) {
    float4 a = ((const float4 *)from)[0], b = ((const float4 *)from)[1];
    return {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
}

INLINE Eight load(const bf16 *from) {
    uint4 all = *(const uint4 *)from;
    u32 pairs[] = {all.x, all.y, all.z, all.w};
    Eight values;
    EACH(i, 4) {
        values[2 * i] = __uint_as_float(pairs[i] << 16);
        values[2 * i + 1] = __uint_as_float(pairs[i] & 0xffff0000);
    }
    return values;
}

INLINE u32 pack(float low, float high) {
    __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
    return pair.x | u32(pair.y) << 16;
}

INLINE void store(float *to, Eight v) {
    ((float4 *)to)[0] = {v[0], v[1], v[2], v[3]};
    ((float4 *)to)[1] = {v[4], v[5], v[6], v[7]};
}

INLINE void store(bf16 *to, Eight v) {
    *(uint4 *)to = {pack(v[0], v[1]), pack(v[2], v[3]), pack(v[4], v[5]), pack(v[6], v[7])};
}

// As `Matrix` in matrix.rs passes it. Its type is a flag, so that one kernel can write whichever type
// the next one reads. One that is left out has no data.
struct Matrix {
    void *data;
    u32 rows, columns, stride, is_bf16;

    template <class T> INLINE T *at(u32 row, u32 column) const {
        return (T *)data + size_t(row) * stride + column;
    }
    INLINE float get(u32 row, u32 column) const {
        return is_bf16 ? float(*at<bf16>(row, column)) : *at<float>(row, column);
    }
    INLINE void set(u32 row, u32 column, float value) const {
        if (is_bf16) *at<bf16>(row, column) = value;
        else *at<float>(row, column) = value;
    }
    INLINE Eight get8(u32 row, u32 column) const {
        return is_bf16 ? load(at<bf16>(row, column)) : load(at<float>(row, column));
    }
    INLINE void set8(u32 row, u32 column, Eight values) const {
        if (is_bf16) store(at<bf16>(row, column), values);
        else store(at<float>(row, column), values);
    }
};

// Calls a function template for a matrix's type, so that its loops can have many loads in flight.
#define FOR_TYPE_OF(matrix, function, ...) \
    ((matrix).is_bf16 ? function<bf16>(__VA_ARGS__) : function<float>(__VA_ARGS__))

INLINE u32 thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct Place {
    u32 row, column;
};

// Where each thread takes eight values of a row.
INLINE Place own_eight(u32 columns) {
    return {thread_number() / (columns / 8), thread_number() % (columns / 8) * 8};
}

// Over each aligned run of `lanes` lanes, a power of two. The whole warp must take part.
INLINE float sum_over(u32 lanes, float value) {
    for (u32 step = lanes / 2; step; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}

INLINE float max_over(u32 lanes, float value) {
    for (u32 step = lanes / 2; step; step /= 2) value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
}

// `out = left + right`, with zeros between the rows. `right` may be left out.
KERNEL combine(Matrix left, Matrix right, Matrix out) {
    u32 row = thread_number() / out.stride, column = thread_number() % out.stride;
    if (row >= out.rows) return;
    float sum = 0;
    if (column < out.columns) sum = left.get(row, column) + (right.data ? right.get(row, column) : 0);
    out.set(row, column, sum);
}

// For each row, its group. Group g has the rows from `starts[g]` to `starts[g + 1]`.
KERNEL find_owners(const u32 *starts, u32 groups, u32 *owners) {
    u32 group = thread_number();
    if (group >= groups) return;
    for (u32 row = starts[group], end = starts[group + 1]; row < end; row++) owners[row] = group;
}

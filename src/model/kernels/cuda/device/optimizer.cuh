// Clipping, AdamW and Muon. Every matrix here has no gaps between its rows.
#pragma once
#include "matrix.cuh"

// Every thread of the block gets the same sum. A kernel may call it once.
INLINE float sum_over_block(float value) {
    __shared__ float by_warp[BLOCK / WARP];
    value = sum_over(WARP, value);
    if (threadIdx.x % WARP == 0) by_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    float sum = 0;
    EACH(warp, BLOCK / WARP) sum += by_warp[warp];
    return sum;
}

// A row of blocks takes a row of a matrix, and each leaves a part of its sum of squares.
#define EACH_EIGHT_OF_ROW(column, matrix) \
    for (u32 column = 8 * thread_number(); column < (matrix).columns; column += 8 * BLOCK * gridDim.x)

INLINE void leave_part(Matrix parts, float squares) {
    squares = sum_over_block(squares);
    if (threadIdx.x == 0) parts.set(blockIdx.y, blockIdx.x, squares);
}

INLINE float length_from(Matrix parts) {
    float squares = 0;
    for (u32 part = threadIdx.x; part < parts.columns; part += BLOCK) squares += parts.get(blockIdx.y, part);
    return sqrtf(sum_over_block(squares));
}

KERNEL sum_squares(Matrix values, Matrix parts) {
    float squares = 0;
    EACH_EIGHT_OF_ROW(column, values) {
        Eight x = values.get8(blockIdx.y, column);
        EACH(i, 8) squares += x[i] * x[i];
    }
    leave_part(parts, squares);
}

// Of a step, for each ply.
struct Figures {
    float bits, gradient_norm, gradient_scale;
};

KERNEL clip_gradient(Matrix parts, const float *nats, float plies, float clip, Figures *figures) {
    float norm = length_from(parts) / plies, excess = clip > 0 ? fmaxf(norm / clip, 1) : 1;
    if (threadIdx.x == 0) *figures = {*nats / (plies * logf(2)), norm, 1 / (excess * plies)};
}

// The parameters lie by kind, and each kind has its rate.
struct AdamKinds {
    u32 ends[4];
    float rates[4], retained[4];
};

// `lowered` is the copy in bf16, if there is one.
KERNEL adam(Matrix weights, Matrix lowered, const float *gradients, float *means, float *squares,
            const Figures *figures, AdamKinds kinds, float beta1, float beta2, float epsilon) {
    u32 first = 8 * thread_number();
    if (first >= weights.columns) return;
    float rate = 0, retained = 1, scale = figures->gradient_scale;
    EACH(i, 4) if (first < kinds.ends[3 - i]) rate = kinds.rates[3 - i], retained = kinds.retained[3 - i];
    Eight weight = weights.get8(0, first), gradient = load(gradients + first);
    Eight mean = load(means + first), square = load(squares + first);
    EACH(i, 8) {
        float slope = gradient[i] * scale;
        mean[i] = mean[i] * beta1 + slope * (1 - beta1);
        square[i] = square[i] * beta2 + slope * slope * (1 - beta2);
        // As on the CPU, where denormals are slow.
        if (fabsf(mean[i]) < 1e-30f) mean[i] = 0;
        if (square[i] < 1e-30f) square[i] = 0;
        weight[i] = weight[i] * retained - rate * mean[i] / (sqrtf(square[i]) + epsilon);
    }
    store(means + first, mean), store(squares + first, square), weights.set8(0, first, weight);
    if (lowered.data) lowered.set8(0, first, weight);
}

// For Muon, a row is one whole matrix. Its gradient becomes its direction, with Nesterov's momentum.
KERNEL muon_momentum(Matrix gradients, Matrix means, const Figures *figures, float momentum, Matrix parts) {
    float squares = 0, scale = figures->gradient_scale;
    EACH_EIGHT_OF_ROW(column, gradients) {
        Eight slopes = gradients.get8(blockIdx.y, column), mean = means.get8(blockIdx.y, column);
        EACH(i, 8) {
            mean[i] = mean[i] * momentum + slopes[i] * scale;
            slopes[i] = mean[i] * momentum + slopes[i] * scale;
            squares += slopes[i] * slopes[i];
        }
        means.set8(blockIdx.y, column, mean), gradients.set8(blockIdx.y, column, slopes);
    }
    leave_part(parts, squares);
}

KERNEL muon_normalise(Matrix directions, Matrix parts, float epsilon, Matrix out) {
    float scale = 1 / (length_from(parts) + epsilon);
    EACH_EIGHT_OF_ROW(column, directions) {
        Eight x = directions.get8(blockIdx.y, column);
        EACH(i, 8) x[i] *= scale;
        out.set8(blockIdx.y, column, x);
    }
}

// `constant * identity + slope * gram`, for square matrices one below the other.
KERNEL muon_first_terms(Matrix grams, float constant, float slope, Matrix out) {
    auto [row, column] = own_eight(grams.columns);
    if (row >= grams.rows) return;
    Eight x = grams.get8(row, column);
    EACH(i, 8) x[i] = slope * x[i] + (row % grams.columns == column + i ? constant : 0);
    out.set8(row, column, x);
}

KERNEL muon_update(Matrix weights, Matrix lowered, Matrix directions, float retained, float rate) {
    auto [row, column] = own_eight(weights.columns);
    if (row >= weights.rows) return;
    Eight weight = weights.get8(row, column), direction = directions.get8(row, column);
    EACH(i, 8) weight[i] = weight[i] * retained - rate * direction[i];
    weights.set8(row, column, weight);
    if (lowered.data) lowered.set8(row, column, weight);
}

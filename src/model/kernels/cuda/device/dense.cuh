// RMS normalisation with the residual stream, and the MLP's activation.
#pragma once
#include "matrix.cuh"

// `lanes` threads take a row. With a `change`, it is `sum = input + change` that is normed.
KERNEL rms_norm(Matrix input, Matrix change, Matrix sum, Matrix gain, float epsilon, u32 lanes, Matrix out) {
    u32 row = thread_number() / lanes, first = thread_number() % lanes * 8;
    u32 end = row < input.rows ? input.columns : 0;
    float squares = 0;
    for (u32 column = first; column < end; column += 8 * lanes) {
        Eight x = input.get8(row, column);
        if (change.data) {
            Eight more = change.get8(row, column);
            EACH(i, 8) x[i] += more[i];
            sum.set8(row, column, x);
        }
        EACH(i, 8) squares += x[i] * x[i];
    }
    float scale = rsqrtf(sum_over(lanes, squares) / input.columns + epsilon);
    for (u32 column = first; column < end; column += 8 * lanes) {
        Eight x = sum.get8(row, column), gains = gain.get8(0, column);
        EACH(i, 8) x[i] *= scale * gains[i];
        out.set8(row, column, x);
    }
}

// A block takes `block_rows` rows, at most BLOCK, and writes their share of the gain's gradient to its
// row of `shares`. The input's gradient, plus any `residual`, goes to `out` and to any `lowered`.
KERNEL rms_norm_backward(Matrix input, Matrix gain, Matrix gradient, Matrix residual, float epsilon, u32 lanes,
                         u32 block_rows, Matrix out, Matrix lowered, Matrix shares) {
    __shared__ float scales[BLOCK], pulls[BLOCK], sums[8][BLOCK];
    u32 first = blockIdx.x * block_rows, rows = min(block_rows, input.rows - first), width = input.columns;
    for (u32 round = 0; round < rows; round += BLOCK / lanes) {
        u32 row = round + threadIdx.x / lanes, end = row < rows ? width : 0;
        float squares = 0, along = 0;
        for (u32 column = threadIdx.x % lanes * 8; column < end; column += 8 * lanes) {
            Eight x = input.get8(first + row, column), slopes = gradient.get8(first + row, column);
            Eight gains = gain.get8(0, column);
            EACH(i, 8) squares += x[i] * x[i], along += slopes[i] * gains[i] * x[i];
        }
        float scale = rsqrtf(sum_over(lanes, squares) / width + epsilon);
        along = sum_over(lanes, along) * scale * scale / width;
        if (row < rows && threadIdx.x % lanes == 0) scales[row] = scale, pulls[row] = along;
    }
    __syncthreads();
    // Now a thread keeps its columns, and goes down the rows.
    u32 across = min(BLOCK, width / 8), down = BLOCK / across, own_row = threadIdx.x / across;
    for (u32 left = 0; left < width; left += 8 * across) {
        u32 column = left + threadIdx.x % across * 8;
        bool works = column < width && own_row < down;
        Eight share = {};
        for (u32 row = own_row; works && row < rows; row += down) {
            Eight x = input.get8(first + row, column), slopes = gradient.get8(first + row, column);
            Eight gains = gain.get8(0, column), result = residual.data ? residual.get8(first + row, column) : Eight{};
            EACH(i, 8) {
                share[i] += slopes[i] * x[i] * scales[row];
                result[i] += (slopes[i] * gains[i] - x[i] * pulls[row]) * scales[row];
            }
            out.set8(first + row, column, result);
            if (lowered.data) lowered.set8(first + row, column, result);
        }
        EACH(i, 8) sums[i][threadIdx.x] = share[i];
        __syncthreads();
        if (works && own_row == 0) {
            for (u32 row = 1; row < down; row++) EACH(i, 8) share[i] += sums[i][row * across + threadIdx.x];
            shares.set8(blockIdx.x, column, share);
        }
        __syncthreads();
    }
}

// Adds all rows of `terms` to the one row of `sums`. A block takes eight columns, or the only one.
KERNEL add_rows(Matrix terms, Matrix sums) {
    __shared__ float parts[BLOCK];
    u32 across = min(8, terms.columns), down = BLOCK / across, column = blockIdx.x * across + threadIdx.x % across;
    float sum = 0;
#pragma unroll 8
    for (u32 row = threadIdx.x / across; row < terms.rows; row += down) sum += *terms.at<float>(row, column);
    parts[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= across) return;
    for (u32 part = 1; part < down; part++) sum += parts[part * across + threadIdx.x];
    *sums.at<float>(0, column) += sum;
}

KERNEL squared_relu(Matrix hidden) {
    auto [row, column] = own_eight(hidden.columns);
    if (row >= hidden.rows) return;
    Eight x = hidden.get8(row, column);
    // Not `fmaxf`, which would hide a NaN.
    EACH(i, 8) x[i] = x[i] < 0 ? 0 : x[i] * x[i];
    hidden.set8(row, column, x);
}

KERNEL squared_relu_backward(Matrix squares, Matrix gradient) {
    auto [row, column] = own_eight(squares.columns);
    if (row >= squares.rows) return;
    Eight x = squares.get8(row, column), slopes = gradient.get8(row, column);
    EACH(i, 8) slopes[i] *= 2 * sqrtf(x[i]);
    gradient.set8(row, column, slopes);
}

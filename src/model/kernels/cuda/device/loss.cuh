// The loss.
#pragma once
#include "matrix.cuh"

struct Choice {
    u32 chosen;
    float weight;
};

// `lanes` threads take a group of the flattened logits, and write its nats and the logits' slopes.
KERNEL cross_entropy(Matrix logits, const u32 *starts, const Choice *choices, float share, u32 lanes, Matrix nats,
                     float *slopes) {
    u32 group = thread_number() / lanes, lane = thread_number() % lanes;
    bool exists = group < nats.rows;
    u32 start = exists ? starts[group] : 0, end = exists ? starts[group + 1] : 0;
    auto logit = [&](u32 place) { return logits.get(place / logits.columns, place % logits.columns); };
    float largest = -INFINITY, sum = 0;
    for (u32 place = start + lane; place < end; place += lanes) largest = fmaxf(largest, logit(place));
    largest = max_over(lanes, largest);
    for (u32 place = start + lane; place < end; place += lanes) sum += expf(logit(place) - largest);
    sum = sum_over(lanes, sum);
    if (!exists) return;
    u32 chosen = start + choices[group].chosen;
    float weight = choices[group].weight * share;
    for (u32 place = start + lane; place < end; place += lanes)
        slopes[place] = weight * (expf(logit(place) - largest) / sum - (place == chosen));
    if (lane == 0) nats.set(group, 0, weight * (logf(sum) + largest - logit(chosen)));
}

KERNEL pick(Matrix logits, const u16 *columns, const u32 *owners, Matrix out) {
    u32 row = thread_number();
    if (row < out.rows) out.set(row, 0, logits.get(owners[row], columns[row]));
}

// A thread takes a whole group, since that may name a column twice.
KERNEL pick_backward(Matrix gradient, const u16 *columns, const u32 *starts, Matrix to_logits) {
    u32 group = thread_number();
    if (group >= to_logits.rows) return;
    for (u32 row = starts[group], end = starts[group + 1]; row < end; row++)
        *to_logits.at<float>(group, columns[row]) += gradient.get(row, 0);
}

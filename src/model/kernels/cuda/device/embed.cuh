// Sums of embeddings, and the gate.
#pragma once
#include "matrix.cuh"

template <class T> INLINE Eight summed(Matrix table, const u16 *ids, u32 count, u32 column) {
    Eight sum = {};
#pragma unroll 8
    for (u32 place = 0; place < count; place++) {
        Eight term = load(table.at<T>(ids[place], column));
        EACH(i, 8) sum[i] += term[i];
    }
    return sum;
}

// Of those rows of the table that a row of `ids` names.
INLINE Eight embedding(Matrix table, const u16 *ids, u32 per_row, u32 row, u32 column) {
    return FOR_TYPE_OF(table, summed, table, ids + size_t(row) * per_row, per_row, column);
}

KERNEL embed(Matrix table, const u16 *ids, u32 per_row, Matrix out) {
    auto [row, column] = own_eight(out.columns);
    if (row < out.rows) out.set8(row, column, embedding(table, ids, per_row, row, column));
}

// Ids in order, each with the row that named it. They are cut into runs of one length, since some ids
// are in every row and most in few.
struct Sorted {
    const u16 *ids;
    const u32 *rows;
    u32 count, run;

    INLINE u32 runs() const { return (count + run - 1) / run; }
    // Whether a run starts amid the rows of an id.
    INLINE bool continues(u32 number) const { return number && ids[number * run - 1] == ids[number * run]; }
};

INLINE void add_to(Matrix sums, u32 row, u32 column, Eight more) {
    Eight sum = load(sums.at<float>(row, column));
    EACH(i, 8) sum[i] += more[i];
    store(sums.at<float>(row, column), sum);
}

template <class T>
INLINE void sum_run(Sorted sorted, Matrix terms, const u32 *owners, Matrix weights, Matrix table, Matrix spills) {
    constexpr int IN_FLIGHT = 4;
    auto [run, column] = own_eight(table.columns);
    if (run >= sorted.runs()) return;
    u32 start = run * sorted.run, end = min(sorted.count, start + sorted.run), id = sorted.ids[start];
    bool spilling = sorted.continues(run);
    Eight sum = {};
    auto finish = [&, run = run, column = column] {
        if (spilling) store(spills.at<float>(run, column), sum);
        else add_to(table, id, column, sum);
    };
    for (u32 first = start; first < end; first += IN_FLIGHT) {
        u32 ids[IN_FLIGHT], rows[IN_FLIGHT];
        float weight[IN_FLIGHT];
        Eight term[IN_FLIGHT];
        EACH(j, IN_FLIGHT) {
            u32 place = min(first + j, end - 1);
            ids[j] = sorted.ids[place], rows[j] = sorted.rows[place], weight[j] = 1;
        }
        if (owners) EACH(j, IN_FLIGHT) weight[j] = *weights.at<float>(rows[j], 0), rows[j] = owners[rows[j]];
        EACH(j, IN_FLIGHT) term[j] = load(terms.at<T>(rows[j], column));
        EACH(j, IN_FLIGHT) if (first + j < end) {
            if (ids[j] != id) finish(), id = ids[j], spilling = false, sum = {};
            EACH(i, 8) sum[i] += weight[j] * term[j][i];
        }
    }
    finish();
}

// Adds to each row of the table the `terms` of the rows that name it: with `owners`, a row's group's
// term times the row's weight. Only the run in which an id starts adds; later ones leave a spill.
KERNEL sum_sorted(const u16 *ids, const u32 *rows, u32 count, u32 run, Matrix terms, const u32 *owners,
                  Matrix weights, Matrix table, Matrix spills) {
    FOR_TYPE_OF(terms, sum_run, {ids, rows, count, run}, terms, owners, weights, table, spills);
}

// The first run that spilled for an id adds all of that id's spills.
KERNEL add_spills(const u16 *ids, u32 count, u32 run_length, Matrix spills, Matrix table) {
    Sorted sorted = {ids, nullptr, count, run_length};
    auto [run, column] = own_eight(table.columns);
    if (run >= sorted.runs() || !sorted.continues(run)) return;
    u32 id = ids[run * run_length], last = run, past = sorted.runs();
    if (sorted.continues(run - 1) && ids[(run - 1) * run_length] == id) return;
    while (past - last > 1) {
        u32 middle = (last + past) / 2;
        if (ids[middle * run_length] == id) last = middle;
        else past = middle;
    }
    Eight sum = {};
#pragma unroll 8
    for (u32 other = run; other < past; other++) {
        Eight spill = load(spills.at<float>(other, column));
        EACH(i, 8) sum[i] += spill[i];
    }
    add_to(table, id, column, sum);
}

// `input * (1 + gate) + shift`. A group's row of `context` is its gate, then its shift.
KERNEL gate(Matrix input, Matrix context, const u32 *owners, Matrix out) {
    auto [row, column] = own_eight(input.columns);
    if (row >= input.rows) return;
    Eight x = input.get8(row, column), gates = context.get8(owners[row], column);
    Eight shifts = context.get8(owners[row], input.columns + column);
    EACH(i, 8) x[i] = x[i] * (1 + gates[i]) + shifts[i];
    out.set8(row, column, x);
}

KERNEL gate_backward(Matrix input, Matrix context, const u32 *starts, Matrix gradient, Matrix to_input,
                     Matrix to_context) {
    auto [group, column] = own_eight(input.columns);
    if (group >= context.rows) return;
    Eight gates = context.get8(group, column), to_gates = {}, to_shifts = {};
    for (u32 row = starts[group], end = starts[group + 1]; row < end; row++) {
        Eight x = input.get8(row, column), slopes = gradient.get8(row, column);
        EACH(i, 8) to_gates[i] += slopes[i] * x[i], to_shifts[i] += slopes[i], slopes[i] *= 1 + gates[i];
        to_input.set8(row, column, slopes);
    }
    to_context.set8(group, column, to_gates);
    to_context.set8(group, input.columns + column, to_shifts);
}

// `lanes` threads add to a row's score the product of its embedding with its group's context.
KERNEL add_dots(Matrix scores, Matrix table, const u16 *ids, u32 per_row, Matrix context, const u32 *owners,
                u32 lanes, Matrix out) {
    u32 row = thread_number() / lanes, lane = thread_number() % lanes, end = row < out.rows ? table.columns : 0;
    float dot = 0;
    for (u32 column = lane * 8; column < end; column += 8 * lanes) {
        Eight own = embedding(table, ids, per_row, row, column), shared = context.get8(owners[row], column);
        EACH(i, 8) dot += own[i] * shared[i];
    }
    dot = sum_over(lanes, dot);
    if (row < out.rows && lane == 0) out.set(row, 0, scores.get(row, 0) + dot);
}

KERNEL dots_backward(Matrix table, const u16 *ids, u32 per_row, const u32 *starts, Matrix gradient,
                     Matrix to_context) {
    auto [group, column] = own_eight(table.columns);
    if (group >= to_context.rows) return;
    Eight sum = {};
    for (u32 row = starts[group], end = starts[group + 1]; row < end; row++) {
        Eight own = embedding(table, ids, per_row, row, column);
        float slope = gradient.get(row, 0);
        EACH(i, 8) sum[i] += slope * own[i];
    }
    to_context.set8(group, column, sum);
}

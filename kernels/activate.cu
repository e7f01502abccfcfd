// X = function(X) * Times, in place. Moves 8 bytes a value, or 12 with Times.
#include "matrix.cuh"

enum Function { SiLU, GELUTanh };

struct ActivateArgs {
    Matrix x, times;
    Divisor quads_per_row;
    Function function;
};

// Both functions are x * sigmoid(u), since (1 + tanh(u/2))/2 is sigmoid(u).
DEVICE float apply(Function function, float x) {
    constexpr float gelu_gain = 2 * 0.7978845608028654;  // 2√(2/π)
    const float u = function == SiLU ? x : gelu_gain * x * fmaf(0.044715f * x, x, 1);
    return x * (1 / (1 + expf(-u)));
}

KERNEL void activate(ActivateArgs a) {
    const auto [row, col] = thread_cell(a.quads_per_row, 4);
    if (row >= a.x.rows) return;
    Floats values = a.x.load(row, col);
    const Floats times = a.times.data ? a.times.load(row, col) : Floats{{1, 1, 1, 1}};
    for (int i = 0; i < 4; i++) values[i] = apply(a.function, values[i]) * times[i];
    a.x.store(row, col, values);
}

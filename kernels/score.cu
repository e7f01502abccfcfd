// Compares two models' logits, a token to a block. Reads both rows three times: for their
// highest logits, for their softmax's denominators, and for the divergence.
#include "matrix.cuh"

struct TokenScore {
    double loss[2], kl;
    int top[2];
};

struct ScoreArgs {
    Matrix logits[2];  // the reference's first
    const int* targets;
    TokenScore* scores;
};

// each_word calls visit(word, logits) for this thread's words, in order.
template <class Visit>
DEVICE void each_word(const ScoreArgs& a, Visit visit) {
    constexpr int in_flight = 4;
    const int words = a.logits[0].cols;
#pragma unroll 1
    for (int first = threadIdx.x; first < words; first += in_flight * blockDim.x) {
        float logits[in_flight][2];
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            for (int m = 0; m < 2; m++) logits[i][m] = a.logits[m].row(blockIdx.x)[min(first + i * int(blockDim.x), words - 1)];
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            if (first + i * int(blockDim.x) < words) visit(first + i * blockDim.x, logits[i]);
        }
    }
}

// divergence is one word's p * (eᵗ - 1 - t), where t = ln(q/p). As p and q each sum to 1,
// these sum to KL(p ‖ q). Unlike -p*t, none is negative, so nothing cancels.
DEVICE float divergence(float p, float q, float t) {
    if (p == 0) return q;
    if (!(fabsf(t) < 0.5f)) return q - fmaf(p, t, p);
    float series = 1;
#pragma unroll
    for (int n = 8; n > 2; n--) series = fmaf(series, t * (1.0f / n), 1);
    return p * t * t * 0.5f * series;
}

KERNEL void __launch_bounds__(max_block_size) score(ScoreArgs a) {
    float highest[2] = {-infinity(), -infinity()}, sums[2] = {};
    int top[2] = {};
    each_word(a, [&](int word, const float(&logits)[2]) {
        for (int m = 0; m < 2; m++) {
            if (logits[m] > highest[m]) highest[m] = logits[m], top[m] = word;
        }
    });
#pragma unroll
    for (int m = 0; m < 2; m++) {
        const float own = highest[m];
        highest[m] = across_block(own, Max());
        top[m] = -across_block(own == highest[m] ? -top[m] : -a.logits[0].cols, Max());
    }

    each_word(a, [&](int, const float(&logits)[2]) {
        for (int m = 0; m < 2; m++) sums[m] += expf(logits[m] - highest[m]);
    });
    double log_total[2];  // ln Σ exp(logit)
    float inverse[2];
#pragma unroll
    for (int m = 0; m < 2; m++) {
        const double sum = across_block(double(sums[m]), Sum());
        log_total[m] = highest[m] + log(sum), inverse[m] = 1 / float(sum);
    }

    float kl = 0;
    each_word(a, [&](int, const float(&logits)[2]) {
        const float t = (double(logits[1]) - logits[0]) - (log_total[1] - log_total[0]);
        kl += divergence(expf(logits[0] - highest[0]) * inverse[0], expf(logits[1] - highest[1]) * inverse[1], t);
    });
    const double total = across_block(double(kl), Sum());
    if (threadIdx.x > 0) return;
    const auto loss = [&](int m) { return log_total[m] - a.logits[m].row(blockIdx.x)[a.targets[blockIdx.x]]; };
    a.scores[blockIdx.x] = {{loss(0), loss(1)}, total, {top[0], top[1]}};
}

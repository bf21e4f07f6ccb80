/* Two learners in a symmetric 2x2 game, in 64 lanes: the benchmark's match, and no other.
 *
 * It has the engine's generator and exponential, and so gives its counts. Unlike the engine it
 * knows that there is no noise and no foregone payoff and that the players are alike, and it
 * keeps for each player only the lead: log2 of the odds of action 1.
 */
#include <stdint.h>
#include <string.h>

#define LANES 64
#define LN2 0.6931471805599453
#define ROUNDER 0x1.8p52 /* adding it leaves the nearest whole number in the low bits */

typedef union { double real; uint64_t bits; } Number;
static inline uint64_t bits(double x) { return (Number){.real = x}.bits; }
static inline double real(uint64_t w) { return (Number){.bits = w}.real; }

static inline double uniform(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t counter) {
    uint64_t word = *a + *b + counter;
    *a = *b ^ (*b >> 11);
    *b = *c + (*c << 3);
    *c = (*c << 24 | *c >> 40) + word;
#if defined(__AVX2__) && !defined(__AVX512DQ__) /* which cannot convert a vector of integers */
    return real(word >> 12 | bits(1.0)) - 1.0;  /* without the last of the 53 bits */
#else
    return (double)(int64_t)(word >> 11) * 0x1p-53;
#endif
}

/* 2^lead as above / below, by the [5/5] Pade approximant. */
static inline void odds(double lead, double *above, double *below) {
    double rounded = lead + ROUNDER, rest = lead - (rounded - ROUNDER), square = rest * rest;
    double even = 1 + square * (LN2 * LN2 / 9 + square * (LN2 * LN2 * LN2 * LN2 / 1008));
    double odd = LN2 / 2
        + square * (LN2 * LN2 * LN2 / 72 + square * (LN2 * LN2 * LN2 * LN2 * LN2 / 30240));
    *above = real(bits(even + rest * odd) + (bits(rounded) << 52));
    *below = even - rest * odd;
}

/* state[word][lane] seeds SFC64, steps[2 * own + other] is what an outcome adds to the lead, and
 * counts[outcome][lane] is the result. The lead must stay within 900 of 0. */
void play(const uint64_t state[][LANES], const double *steps, double alpha, int64_t rounds,
          int64_t counts[][LANES]) {
    _Alignas(64) uint64_t a[LANES], b[LANES], c[LANES];
    _Alignas(64) double row[LANES] = {0}, column[LANES] = {0}, weights[4][LANES];
    _Alignas(64) double rows[LANES] = {0}, columns[LANES] = {0}, both[LANES] = {0};
    const double base = alpha * steps[0], other = alpha * steps[1] - base;
    const double own = alpha * steps[2] - base, joint = alpha * steps[3] - base - other - own;
    memcpy(a, state[0], sizeof a);
    memcpy(b, state[1], sizeof b);
    memcpy(c, state[2], sizeof c);
    for (int64_t played = 0; played < rounds; played++) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            odds(row[lane], &weights[1][lane], &weights[0][lane]);
            odds(column[lane], &weights[3][lane], &weights[2][lane]);
        }
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            double u = uniform(&a[lane], &b[lane], &c[lane], 2 * played + 1);
            double v = uniform(&a[lane], &b[lane], &c[lane], 2 * played + 2);
            double i = u * (weights[0][lane] + weights[1][lane]) >= weights[0][lane] ? 1.0 : 0.0;
            double j = v * (weights[2][lane] + weights[3][lane]) >= weights[2][lane] ? 1.0 : 0.0;
            row[lane] = alpha * row[lane] + (base + j * other) + i * (own + j * joint);
            column[lane] = alpha * column[lane] + (base + i * other) + j * (own + i * joint);
            rows[lane] += i;
            columns[lane] += j;
            both[lane] += i * j;
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        counts[0][lane] = rounds - rows[lane] - columns[lane] + both[lane];
        counts[1][lane] = columns[lane] - both[lane];
        counts[2][lane] = rows[lane] - both[lane];
        counts[3][lane] = both[lane];
    }
}

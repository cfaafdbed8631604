/* A neural network exported by gradless {version}. C99, with no allocation and no state.
 *
 * Layer widths: {widths}
 * weights_sha256: {sha256}
 *
 * net_forward needs integers alone, and gives the very words of gradless's cpu back end.
 * Inputs and outputs are in steps of 1 / NET_ONE. To make inputs from a row's own values,
 * define NET_ENCODE before including this file and call net_encode.
 */
#ifndef NET_H
#define NET_H

#include <stdint.h>

#define NET_INPUTS {inputs}
#define NET_OUTPUTS {outputs}
#define NET_ONE {one}

typedef char net_needs_arithmetic_shifts[(int64_t)-2 >> 1 == -1 ? 1 : -1];

/* Each row of weights belongs to one neuron. */
{tables}
static inline int16_t net_saturate(int64_t x) { return (int16_t)(x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x); }
static inline int64_t net_shift(int64_t x, int bits) { return (x + ((int64_t)1 << bits >> 1)) >> bits; }
static inline int64_t net_add(int64_t a, int64_t b) { return a + b; }
static inline int64_t net_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t net_min(int64_t a, int64_t b) { return a < b ? a : b; }

static inline void net_dense(int16_t *out, int32_t neurons, const int16_t *in, int32_t depth,
    const int16_t *weights, int bits, const int16_t *bias) {
    for (int32_t j = 0; j < neurons; j++, weights += depth) {
        int64_t sum = 0;
        for (int32_t i = 0; i < depth; i++) sum += (int32_t)in[i] * weights[i];
        out[j] = net_saturate(net_shift(sum, bits) + bias[j]);
    }
}

/* The last layer's values for one row. */
static inline void net_forward(const int16_t inputs[NET_INPUTS], int16_t outputs[NET_OUTPUTS]) {
{steps}}
{answers}
#ifdef NET_ENCODE
#include <math.h>
#include <string.h>

#define NET_NUMBERS {number_count}
#define NET_CATEGORIES {category_count}

/* The columns, in the order that net_encode takes them. Each list ends with a null name. */
static const struct { const char *name; double centre, gain; int32_t input, missing_input; } net_numbers[] = {
{numbers}    {0, 0, 0, 0, 0},
};
static const char *const net_categories[] = {
{categories}    0,
};
static const struct { const char *text; int32_t column, input; } net_spellings[] = {
{spellings}    {0, 0, 0},
};

/* One row's inputs. A missing number is NAN and a missing category is "". Either array may be null
 * if the model has no column of its kind. */
static inline void net_encode(const double *numbers, const char *const *categories, int16_t inputs[NET_INPUTS]) {
    memset(inputs, 0, NET_INPUTS * sizeof *inputs);
    for (int32_t i = 0; net_numbers[i].name; i++) {
        double x = numbers[i];
        if (isnan(x)) {
            if (net_numbers[i].missing_input >= 0) inputs[net_numbers[i].missing_input] = NET_ONE;
            continue;
        }
        /* gradless holds numbers of this size in single precision. */
        if (fabs(x) >= {single_from} && fabs(x) < {single_to}) x = (float)x;
        x = (x - net_numbers[i].centre) * net_numbers[i].gain;
        inputs[net_numbers[i].input] = (int16_t)rint(fmin(fmax(x, -{clip}), {clip}));
    }
    for (int32_t i = 0; net_spellings[i].text; i++) {
        const char *cell = categories[net_spellings[i].column];
        if (strcmp(cell ? cell : "", net_spellings[i].text) == 0) inputs[net_spellings[i].input] = NET_ONE;
    }
}
{values}#endif

#endif

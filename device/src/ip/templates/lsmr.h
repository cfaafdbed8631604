/* Packets for @name@, which solves min |A x - b|^2 + damp^2 |x|^2 by LSMR. C99 or C++. */
#ifndef @NAME@_H
#define @NAME@_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define @NAME@_MAX_ROWS @rows@
#define @NAME@_MAX_COLS @cols@
#define @NAME@_MAX_SIDES @sides@
#define @NAME@_MAX_ITERATIONS 65535
/* The length of the longest request and of the longest response, in 32-bit words. */
#define @NAME@_MAX_REQUEST_WORDS @request_words@
#define @NAME@_MAX_RESPONSE_WORDS @response_words@

/* The first word of a response. */
enum @name@_status {
@statuses@};

struct @name@_problem {
    unsigned rows, cols, sides, iterations;
    /* In the units of A's entries. */
    float damp;
    /* rows x cols, row after row; or NULL to keep the matrix of the request before. */
    const int16_t *a;
    /* rows x sides, row after row. */
    const int16_t *b;
};

static inline uint32_t *@name@_pack_row(uint32_t *out, const int16_t *row, unsigned length) {
    for (unsigned i = 0; i < length; i += 2)
        *out++ = (uint16_t)row[i] | (i + 1 < length ? (uint32_t)(uint16_t)row[i + 1] << 16 : 0);
    return out;
}

/* Writes the request and returns its length in words, or 0 if a size is out of range. */
static inline size_t @name@_pack(const struct @name@_problem *p, uint32_t *request) {
    const float damp_squared = p->damp * p->damp;
    uint32_t *out = request + 3;
    if (p->rows - 1 >= @NAME@_MAX_ROWS || p->cols - 1 >= @NAME@_MAX_COLS ||
        p->sides - 1 >= @NAME@_MAX_SIDES || p->iterations - 1 >= @NAME@_MAX_ITERATIONS)
        return 0;
    request[0] = p->rows | (uint32_t)p->cols << 16;
    request[1] = p->iterations | (uint32_t)p->sides << 16 | (p->a ? 0 : UINT32_C(1) << 31);
    memcpy(&request[2], &damp_squared, sizeof damp_squared);
    for (size_t row = 0; row < p->rows; row++) {
        if (p->a) out = @name@_pack_row(out, p->a + row * p->cols, p->cols);
        out = @name@_pack_row(out, p->b + row * p->sides, p->sides);
    }
    return (size_t)(out - request);
}

/* Returns the response's status. If that is @NAME@_SOLVED, x (cols x sides, row after row) holds
   the solutions, and progress (one for each side) holds |A'r| / |A'b|. */
static inline enum @name@_status @name@_unpack(const struct @name@_problem *p,
        const uint32_t *response, float *x, float *progress) {
    const uint32_t *words = response + 1 + 2 * p->sides;
    if (response[0] != @NAME@_SOLVED) return (enum @name@_status)response[0];
    memcpy(progress, response + 1 + p->sides, p->sides * sizeof *progress);
    for (size_t side = 0; side < p->sides; side++) {
        float unit;
        memcpy(&unit, response + 1 + side, sizeof unit);
        for (size_t col = 0; col < p->cols; col++) {
            const uint32_t pair = words[col * ((p->sides + 1) / 2) + side / 2];
            x[col * p->sides + side] = unit * (int16_t)(pair >> side % 2 * 16);
        }
    }
    return @NAME@_SOLVED;
}

#endif

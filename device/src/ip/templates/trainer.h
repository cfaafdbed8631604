/* The commands of @name@, a gradless accelerator. C99 or C++. */
#ifndef @NAME@_H
#define @NAME@_H

#include <stdint.h>

#define @NAME@_LANES @lanes@
/* 16-bit words in a line of matrix memory. */
#define @NAME@_LINE_WORDS @width@
#define @NAME@_PAGES @pages@
#define @NAME@_PAGE_LINES @page_lines@
#define @NAME@_SCALARS @scalars@
#define @NAME@_SLOTS @slots@

/* What the first words of a status reply must be. */
#define @NAME@_IDENTITY_WORDS @identity_words@
#define @NAME@_IDENTITY {@identity@}

enum @name@_opcode {
@opcodes@};

/* Counter n is the status words at @NAME@_IDENTITY_WORDS + 2 n, low word first. */
enum @name@_counter {
@counters@};

/* Writes the two words that open a command. It moves `count` words, `extra` + 1 for each entry from
   `address` on. A run starts `count` slots, which release their inputs after `extra`. */
static inline void @name@_command(uint32_t out[2], enum @name@_opcode opcode,
        uint16_t address, uint16_t count, uint16_t extra) {
    out[0] = address | (uint32_t)opcode << 16;
    out[1] = count | (uint32_t)extra << 16;
}

#endif

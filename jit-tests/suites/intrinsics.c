// Runs each intrinsic and its expansion on the same inputs, and prints the names of those that differ.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void Function(const uint8_t *arguments, uint8_t *result);
typedef struct {
    const char *name;
    Function *call, *expansion;
} Case;

// The test writes this file, which defines `cases`.
#include "cases.h"

enum { BYTES = 2048, TRIALS = 400 };

static uint64_t integer(unsigned bits) {
    const uint64_t sign = UINT64_C(1) << (bits - 1), any = (uint64_t)rand() << 40 ^ (uint64_t)rand() << 20 ^ rand();
    const uint64_t choices[] = {0, 1, -1, sign, sign - 1, any % (bits + 2), -(any % (bits + 2)), any >> any % 64, any};
    return choices[rand() % 9];
}

static double real(void) {
    const double choices[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 0x1p31, -0x1p31, 0x1p63, 0x1p31 - 0.5};
    return rand() % 3 ? (rand() % 41 - 20) / 4.0 : rand() % 2 ? rand() / 7.0 : choices[rand() % 9];
}

// The kinds are integers of 1, 2, 4 and 8 bytes, floats and doubles.
static void fill(uint8_t *bytes, int kind) {
    const unsigned size = kind < 4 ? 1 << kind : 4 * (kind - 3);
    for (unsigned at = 0; at < BYTES; at += size) {
        const uint64_t whole = integer(8 * size);
        const double wide = real();
        const float narrow = wide;
        memcpy(bytes + at, kind < 4 ? (const void *)&whole : kind == 4 ? (const void *)&narrow : &wide, size);
    }
}

int main(void) {
    static uint8_t inputs[TRIALS][BYTES];
    for (int trial = 0; trial < TRIALS; trial++) fill(inputs[trial], trial % 6);
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        for (int trial = 0; trial < TRIALS; trial++) {
            uint8_t expected[BYTES] = {0}, got[BYTES] = {0};
            // Arm's minNum tells a signalling NaN from a quiet one, which LLVM's need not.
            if (strstr(cases[at].name, "nm") && trial % 6 != (strstr(cases[at].name, "double") ? 5 : 4)) continue;
            cases[at].call(inputs[trial], expected);
            cases[at].expansion(inputs[trial], got);
            if (memcmp(expected, got, BYTES)) {
                puts(cases[at].name);
                break;
            }
        }
    }
}

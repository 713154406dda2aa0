// A kernel in SSSE3 intrinsics, written with helpers that each want their own channel order.

#include <tmmintrin.h>

static __m128i swap_red_and_blue(__m128i pixels) {
    return _mm_shuffle_epi8(pixels, _mm_setr_epi8(2, 1, 0, 3, 6, 5, 4, 7, 10, 9, 8, 11, 14, 13, 12, 15));
}

// Adds red, green and blue to four RGBA pixels.
static __m128i tint_rgba(__m128i pixels) {
    return _mm_adds_epu8(pixels, _mm_set1_epi32(0x00102040));
}

void tint_bgra(unsigned char *pixels) {
    __m128i rgba = swap_red_and_blue(_mm_loadu_si128((__m128i *)pixels));
    _mm_storeu_si128((__m128i *)pixels, swap_red_and_blue(tint_rgba(rgba)));
}

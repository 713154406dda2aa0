/* Calls the functions of calls.ll, and prints each result that is not the right one. */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef float f32x4 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef int64_t i64x2 __attribute__((vector_size(16)));
typedef struct { int64_t at[3]; } Triple;

f32x4 vectors(f32x4, float, i32x4);
i64x2 vector_on_the_stack(double, double, double, double, double, double, double, double, double, i64x2);
int8_t small(int8_t, uint16_t, bool);
__int128 longs(int64_t, __int128, __int128) __asm__("long");
_Float16 halves(_Float16, _Float16);
Triple triple(int64_t);
int16_t square(int32_t);
void wide(const void *arguments, void *result) __asm__("wide.packed");

#define EXPECT(condition) (void)((condition) || puts(#condition))

int main(void) {
    f32x4 floats = vectors((f32x4){1, 2, 3, 4}, 0.5f, (i32x4){10, 20, 30, -40});
    EXPECT(floats[0] == 10.5f && floats[3] == -38);
    EXPECT(vector_on_the_stack(1, 2, 3, 4, 5, 6, 7, 8, 9, (i64x2){5, -6})[1] == -6);
    EXPECT(small(3, 0x104, true) == -7);
    EXPECT(longs(9, (__int128)-6 << 80, 3) == ((__int128)-2 << 80) + 9);
    EXPECT(halves(1.5, -3) == -4.5);
    EXPECT(triple(7).at[0] == 7 && triple(7).at[2] == 3);
    EXPECT(square(3) == 9);

    struct { int32_t n; _Alignas(32) int32_t a[8]; } arguments = {42, {0, 1, 2, 3, 4, 5, 6, 7}};
    int32_t result[8];
    wide(&arguments, result);
    EXPECT(result[4] == 4 && result[5] == 42 && result[7] == 7);
    puts("all agree");
}

// Calls the kernel of pixels.c, whoever compiled it.

#include <stdio.h>

void tint_bgra(unsigned char *pixels);

int main(void) {
    unsigned char pixels[16] = {0, 0, 0, 255, 100, 100, 100, 255, 250, 250, 250, 255, 1, 2, 3, 4};
    tint_bgra(pixels);
    for (int i = 0; i < 16; i++) printf("%d%c", pixels[i], i < 15 ? ' ' : '\n');
}

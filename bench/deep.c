// Works under 200 frames of 256 bytes.
#include <stdint.h>

__attribute__((noinline)) static uint64_t work(uint64_t state) {
    for (uint64_t i = 0; i < 1500000000; i++) {
        state = state * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return state;
}

__attribute__((noinline)) static uint64_t descend(unsigned depth) { // NOLINT(misc-no-recursion)
    volatile char frame[232];
    frame[0] = (char)depth;
    uint64_t result = depth > 1 ? descend(depth - 1) : work(depth);
    return result + (uint64_t)frame[0];
}

int main(void) {
    return descend(200) == 0;
}

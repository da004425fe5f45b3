// Spends 75% of its time under heavy() and 25% under light(), and prints the CPU time that it used.
// Usage: split MILLISECONDS [crash | fail | unlink]
#include "burn.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef HEAVY
#define HEAVY heavy
#endif

KEEP void HEAVY(uint64_t rounds) {
    churn(3 * rounds);
}

KEEP void light(uint64_t rounds) {
    churn(rounds);
}

KEEP void work(double milliseconds) {
    // The turns vary in length, so that they cannot fall in step with the samples.
    for (uint64_t turn = 0; thread_milliseconds() < milliseconds; turn++) {
        uint64_t rounds = 1000000 + turn * 271829 % 1000000;
        HEAVY(rounds);
        light(rounds);
    }
}

int main(int count, char **words) {
    const char *mode = count > 2 ? words[2] : "";
    if (strcmp(mode, "unlink") == 0)
        unlink(words[0]);
    work(strtod(words[1], NULL));
    printf("%.0f\n", thread_milliseconds());
    if (strcmp(mode, "crash") == 0)
        raise(SIGSEGV);
    return strcmp(mode, "fail") == 0 ? 42 : 0;
}

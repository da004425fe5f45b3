// Runs a command, and writes to a file when it began and ended on CLOCK_MONOTONIC.
// Usage: timed FILE COMMAND...
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **words) {
    if (count < 3)
        return 2;
    double began = now();
    if (fork() == 0)
        return execvp(words[2], words + 2);
    int status = 0;
    wait(&status);
    double ended = now();
    FILE *file = fopen(words[1], "w");
    return !file || fprintf(file, "%f %f\n", began, ended) < 0 || fclose(file) != 0 || status != 0;
}

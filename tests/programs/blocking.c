// Alternates computing with blocking calls and signals, and prints how each of them turned out.
// Usage: blocking ROUNDS
#include "burn.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t handled, from_ourselves;

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    handled += number == SIGUSR1;
    from_ourselves += number == SIGUSR1 && info->si_pid == getpid();
}

KEEP void compute(long round) {
    churn(20000 + (uint64_t)round * 7919 % 400000);
}

// The timer repeats, so it must end the call whenever that starts.
KEEP int wait_for_alarm(int poller) {
    struct epoll_event event;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    int interrupted = epoll_wait(poller, &event, 1, 20000) < 0 && errno == EINTR;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return interrupted;
}

// SIGCHLD is ignored, and must not end a call.
KEEP int outwait_child(int poller) {
    struct epoll_event event;
    if (fork() == 0)
        _exit(7);
    int status = 0;
    return epoll_wait(poller, &event, 1, 3) == 0 && wait(&status) > 0 && WEXITSTATUS(status) == 7;
}

int main(int count, char **words) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    int poller = epoll_create1(0);
    int sockets[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100},
               sizeof(struct timeval));
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);

    int polls = 0, receives = 0, sleeps = 0, signal_waits = 0, alarms = 0, children = 0;
    for (long round = 0; count > 1 && round < strtol(words[1], NULL, 10); round++) {
        struct epoll_event event;
        char byte;
        compute(round);
        polls += epoll_wait(poller, &event, 1, 1) == 0;
        compute(round + 1);
        receives += round % 4 == 0 && recv(sockets[0], &byte, 1, 0) < 0 && errno == EAGAIN;
        compute(round + 2);
        sleeps += nanosleep(&(struct timespec){0, 100000}, NULL) == 0;
        for (int i = 0; i < 8; i++) {
            churn(20000);
            signal_waits +=
                sigtimedwait(&never, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN;
        }
        kill(getpid(), SIGUSR1);
        alarms += round % 10 == 0 && wait_for_alarm(poller);
        children += round % 10 == 5 && outwait_child(poller);
    }
    printf(
        "polls %d receives %d sleeps %d signal_waits %d alarms %d children %d handled %d own %d\n",
        polls, receives, sleeps, signal_waits, alarms, children, (int)handled, (int)from_ourselves);
    return 0;
}

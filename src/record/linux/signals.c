#include "record/linux/signals.h"

#include "base/linux/descriptor.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

Error *signals_init(Signals *signals) {
    // Writes then fail with an error, and the file can be left in order.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGTERM);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGUSR1);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 &&
        on_hangup.sa_handler != SIG_IGN) // not under nohup
        sigaddset(&wanted, SIGHUP);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    *signals = (Signals){.descriptor = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC)};
    return signals->descriptor < 0 ? error_system(errno, "cannot watch for signals") : NULL;
}

void signals_deinit(Signals *signals) {
    descriptor_close(&signals->descriptor);
}

void signals_read(Signals *signals) {
    struct signalfd_siginfo arrived[4];
    ssize_t size = read(signals->descriptor, arrived, sizeof arrived);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *arrived; i++) {
        if (arrived[i].ssi_signo == SIGCHLD) {
            signals->child_changed = true;
        } else if (arrived[i].ssi_signo == SIGUSR1) {
            signals->flush_requested = true;
        } else {
            signals->stop_signal = (int)arrived[i].ssi_signo;
            signals->from_terminal =
                arrived[i].ssi_signo == SIGINT && arrived[i].ssi_code == SI_KERNEL;
        }
    }
}

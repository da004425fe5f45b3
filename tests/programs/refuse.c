// Runs a command for which perf_event_open fails, as it does in sandboxes and on other machines.
//
// Usage: refuse WHAT ERRNO COMMAND...
// WHAT is `perf`, `perf+ptrace`, or a feature from the table below: then only calls that ask for it
// fail.
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FORMAT_LOST = 1 << 4
};

static int asks_for(const char *feature, const struct perf_event_attr *event) {
    const struct {
        const char *name;
        int asked;
    } features[] = {
        {"hardware", event->type == PERF_TYPE_HARDWARE},
        {"kernel", !event->exclude_kernel},
        {"callchain", (event->sample_type & PERF_SAMPLE_CALLCHAIN) != 0},
        {"cgroup", (event->sample_type & PERF_SAMPLE_CGROUP) || event->cgroup},
        {"clockid", event->use_clockid},
        {"build_id", event->build_id},
        {"lost", (event->read_format & FORMAT_LOST) != 0},
        {"stack", (event->sample_type & PERF_SAMPLE_STACK_USER) != 0},
    };
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (features[i].asked && strstr(feature, features[i].name))
            return 1;
    return 0;
}

static int install_filter(unsigned second_call, unsigned action, unsigned flags) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second_call, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, action),
    };
    struct sock_fprog program = {sizeof code / sizeof *code, code};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    if (result < 0) {
        perror("seccomp");
        exit(125);
    }
    return (int)result;
}

static void answer(int listener, const char *feature, int code) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return;
    struct perf_event_attr event = {0};
    struct iovec local = {&event, sizeof event};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec remote = {(void *)call.data.args[0], sizeof event};
    process_vm_readv((pid_t)call.pid, &local, 1, &remote, 1, 0);
    struct seccomp_notif_resp response = {.id = call.id};
    if (asks_for(feature, &event))
        response.error = -code;
    else
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

int main(int count, char **words) {
    if (count < 4)
        return 125;
    int code = (int)strtol(words[2], NULL, 10);
    if (strncmp(words[1], "perf", 4) == 0) {
        install_filter(words[1][4] ? SYS_ptrace : SYS_perf_event_open,
                       SECCOMP_RET_ERRNO | (unsigned)code, 0);
        return execvp(words[3], words + 3);
    }
    int listener = install_filter(SYS_perf_event_open, SECCOMP_RET_USER_NOTIF,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER);
    pid_t child = fork();
    if (child == 0)
        return execvp(words[3], words + 3);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 10) > 0)
            answer(listener, words[1], code);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

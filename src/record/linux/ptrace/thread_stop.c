#include "record/linux/ptrace/thread_stop.h"

#include "base/linux/descriptor.h"
#include "record/linux/host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_memory(pid_t tid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int thread_stop_check(pid_t pid) {
    // With an address the request is invalid, which the kernel says only if no filter came first.
    if (ptrace(PTRACE_SEIZE, pid, 1UL, 0UL) != 0 && errno != EIO)
        return errno;
    int memory = open_memory(pid); // takes the same rights as attaching
    int code = memory < 0 ? errno : 0;
    descriptor_close(&memory);
    return code;
}

int thread_stop_request(pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, 0UL, 0UL) != 0)
        return errno;
    ptrace(PTRACE_INTERRUPT, tid, 0UL, 0UL);
    return 0;
}

void thread_stop_read(pid_t tid, uint64_t address, size_t size, Buffer *copy) {
    copy->size = 0;
    struct iovec local = {buffer_reserve(copy, size), size};
    struct iovec remote = {(void *)address, size}; // NOLINT(performance-no-int-to-ptr)
    if (!local.iov_base)
        return;
    ssize_t count = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    if (count < 0 && errno != EFAULT) { // some sandboxes forbid only this call
        int memory = open_memory(tid);
        count = memory < 0 ? 0 : pread(memory, local.iov_base, size, (off_t)address);
        descriptor_close(&memory);
    }
    copy->size = (size_t)MAX_OF(count, 0);
}

void thread_stop_release(pid_t tid, int wait_status) {
    int signal_number = WSTOPSIG(wait_status);
    bool is_delivery = wait_status >> 16 == 0;
    // After job control, EINTR is what the thread would have seen without us.
    bool is_job_control = signal_number == SIGSTOP || signal_number == SIGTSTP ||
                          signal_number == SIGTTIN || signal_number == SIGTTOU;
    if (!is_job_control)
        host_undo_interruption(tid);
    ptrace(PTRACE_DETACH, tid, 0UL, is_delivery ? (unsigned long)signal_number : 0UL);
}

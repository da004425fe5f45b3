#include "record/linux/host.h"

#include "base/linux/procfs.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define SVC_INSTRUCTION UINT32_C(0xd4000001)

const Architecture *host_architecture(bool is_64_bit) {
    return is_64_bit ? &ARCHITECTURE_ARM64 : NULL;
}

static bool transfer(enum __ptrace_request request, pid_t tid, unsigned long set, void *data,
                     size_t size) {
    struct iovec vector = {data, size};
    return ptrace(request, tid, set, &vector) == 0 && vector.iov_len == size;
}

bool host_read_registers(pid_t tid, Registers *registers) {
    struct user_regs_struct saved; // x0 to x30, sp and pc, as perf has them
    Cursor cursor = cursor_over((Bytes){(const uint8_t *)&saved, sizeof saved});
    return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &saved, sizeof saved) &&
           registers_read_perf(registers, &ARCHITECTURE_ARM64,
                               architecture_perf_mask(&ARCHITECTURE_ARM64), &cursor);
}

static uint64_t peek(pid_t tid, uint64_t address) {
    return (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address, NULL);
}

// The result has overwritten the first argument, and ptrace cannot read the kernel's copy of it.
// /proc can, for as long as the thread appears to be in a system call.
static bool read_first_argument(pid_t tid, int call, uint64_t *argument) {
    int none = -1;
    if (!transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &call, sizeof call))
        return false;
    Buffer contents = {0};
    const char *text = procfs_read(&contents, "/proc/%d/syscall", tid);
    char *end = NULL;
    bool found = text && strtol(text, &end, 10) == call && end != text;
    if (found)
        *argument = strtoull(end, NULL, 16);
    buffer_deinit(&contents);
    return transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &none, sizeof none) && found;
}

// A real EINTR looks the same when its handler has just returned. That leaves the frame record of
// the signal right below the stack pointer.
static bool follows_signal_handler(pid_t tid, const struct user_regs_struct *saved) {
    uint64_t record = (saved->sp - 16) & ~UINT64_C(15);
    return peek(tid, record) == saved->regs[29] && peek(tid, record + 8) == saved->regs[30];
}

static bool handler_will_run(pid_t tid, int signal_number) {
    Buffer contents = {0};
    const char *status = procfs_read(&contents, "/proc/%d/status", tid);
    uint64_t pending = strtoull(procfs_field(status, "SigPnd"), NULL, 16) |
                       strtoull(procfs_field(status, "ShdPnd"), NULL, 16);
    uint64_t handled = strtoull(procfs_field(status, "SigCgt"), NULL, 16) &
                       ~strtoull(procfs_field(status, "SigBlk"), NULL, 16);
    buffer_deinit(&contents);
    if (signal_number)
        pending |= UINT64_C(1) << (signal_number - 1);
    return (pending & handled) != 0;
}

void host_undo_interruption(pid_t tid, int signal_number) {
    struct user_regs_struct saved;
    uint64_t argument;
    if (transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &saved, sizeof saved) &&
        (long)saved.regs[0] == -EINTR && (uint32_t)peek(tid, saved.pc - 4) == SVC_INSTRUCTION &&
        host_call_is_repeatable((long)saved.regs[8]) && !follows_signal_handler(tid, &saved) &&
        !handler_will_run(tid, signal_number) &&
        read_first_argument(tid, (int)saved.regs[8], &argument)) {
        saved.regs[0] = argument;
        saved.pc -= 4;
        transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &saved, sizeof saved);
    }
}

#include "record/linux/host.h"

#include "base/compiler.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
    CODE_SEGMENT_32_BIT = 0x23,
    // The kernel's ERESTARTNOHAND: repeat the call, unless a signal handler runs first.
    RESTART_UNLESS_HANDLED = 514,
};

const Architecture *host_architecture(bool is_64_bit) {
    return is_64_bit ? &ARCHITECTURE_X86_64 : &ARCHITECTURE_X86;
}

bool host_read_registers(pid_t tid, Registers *registers) {
    struct user_regs_struct saved;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &saved) != 0)
        return false;
    const uint64_t in_perf_order[] = {
        saved.rax, saved.rbx, saved.rcx, saved.rdx, saved.rsi, saved.rdi,
        saved.rbp, saved.rsp, saved.rip, saved.r8,  saved.r9,  saved.r10,
        saved.r11, saved.r12, saved.r13, saved.r14, saved.r15,
    };
    Cursor cursor = cursor_over((Bytes){(const uint8_t *)in_perf_order, sizeof in_perf_order});
    return registers_read_perf(registers, host_architecture(saved.cs != CODE_SEGMENT_32_BIT),
                               architecture_perf_mask(&ARCHITECTURE_X86_64), &cursor);
}

static bool is_repeatable_32_bit(long number) {
    // read, write, socketcall, ipc, readv, writev, rt_sigtimedwait, epoll_wait, epoll_pwait, the
    // socket calls, and the forms with 64-bit times.
    static const long CALLS[] = {3,   4,   102, 117, 145, 146, 177, 256, 319,
                                 362, 364, 369, 370, 371, 372, 420, 421, 441};
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (CALLS[i] == number)
            return true;
    return false;
}

void host_undo_interruption(pid_t tid, int signal_number) {
    (void)signal_number; // the kernel will see whether it has a handler
    struct user_regs_struct saved;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &saved) != 0 || (long)saved.rax != -EINTR)
        return;
    long call = (long)saved.orig_rax;
    if (saved.cs == CODE_SEGMENT_32_BIT ? is_repeatable_32_bit(call)
                                        : call == SYS_epoll_wait || host_call_is_repeatable(call)) {
        saved.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, tid, NULL, &saved);
    }
}

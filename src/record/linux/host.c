#include "record/linux/host.h"

#include "base/compiler.h"

#include <sys/syscall.h>

bool host_call_is_repeatable(long number) {
    // The kernel restarts the others by itself. Those on sockets belong here if they have a
    // timeout.
    static const long CALLS[] = {
        SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop,  SYS_io_getevents, SYS_io_uring_enter,  SYS_read,
        SYS_readv,       SYS_write,        SYS_writev,          SYS_recvfrom,
        SYS_recvmsg,     SYS_recvmmsg,     SYS_sendto,          SYS_sendmsg,
        SYS_sendmmsg,    SYS_accept,       SYS_accept4,         SYS_connect,
        SYS_sendfile,    SYS_splice,
    };
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (CALLS[i] == number)
            return true;
    return false;
}

#include "base/terminal.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_WIDTH = 80,
    NARROWEST = 40,
    WIDEST = 1000
};

void terminal_reserve_streams(void) {
    // Each takes the lowest free number. Writes to it fail, and a command still finds it closed.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

Terminal terminal_of(FILE *stream) {
    const char *kind = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    const char *columns = getenv("COLUMNS");
    bool is_terminal = isatty(fileno(stream));

    Terminal terminal = {.stream = stream};
    terminal.interactive = is_terminal && !(kind && strcmp(kind, "dumb") == 0);
    terminal.colour = terminal.interactive && !(no_colour && *no_colour);

    uint64_t width = 0;
    struct winsize size;
    if (!columns || !text_to_unsigned(columns, &width))
        width = 0;
    if (width == 0 && is_terminal)
        width = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                             : DEFAULT_WIDTH;
    if (width)
        terminal.width = MAX_OF(MIN_OF(width, WIDEST), NARROWEST);
    return terminal;
}

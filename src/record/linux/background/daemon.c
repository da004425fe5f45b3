#include "record/linux/background/daemon.h"

#include "base/linux/descriptor.h"
#include "base/linux/procfs.h"
#include "record/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Until it has started, the daemon sends messages: one of these letters, a text and a zero.
enum {
    MESSAGE_NOTE = 'N',
    MESSAGE_FAILED = 'F',
    MESSAGE_WRONG_USAGE = 'U',
    MESSAGE_STARTED = 'S'
};

typedef struct {
    const Store *store;
    const BackgroundEntry *entry;
    int starter;
} Daemon;

static void send_message(const Daemon *daemon, char kind, const char *text) {
    dprintf(daemon->starter < 0 ? STDERR_FILENO : daemon->starter, "%c%s%c", kind, text,
            daemon->starter < 0 ? '\n' : '\0');
}

static void on_started(void *context) {
    Daemon *daemon = context;
    send_message(daemon, MESSAGE_STARTED, "");
    descriptor_close(&daemon->starter);
}

static void on_note(void *context, const char *message) {
    send_message(context, MESSAGE_NOTE, message);
}

static void on_progress(void *context, const RecordProgress *progress) {
    (void)context;
    (void)progress;
}

static void on_flushed(void *context) {
    const Daemon *daemon = context;
    unlink(store_path(daemon->store, daemon->entry->name, STORED_FLUSH).text);
}

static void on_failed(void *context, const Error *error) {
    const Daemon *daemon = context;
    store_put(daemon->store, daemon->entry->name, STORED_FAILURE, error->message);
    send_message(daemon, error->kind == ERROR_USAGE ? MESSAGE_WRONG_USAGE : MESSAGE_FAILED,
                 error->message);
}

static void on_finished(void *context, const RecordSummary *summary) {
    const Daemon *daemon = context;
    const BackgroundEntry *entry = daemon->entry;
    store_put(daemon->store, entry->name, STORED_FINISHED, "");
    // Nobody is there to fetch a recording that ends by itself.
    if (!summary->was_interrupted && *entry->output)
        error_destroy(recording_file_export(
            store_path(daemon->store, entry->name, STORED_DATA).text, entry->output, false));
}

// Whoever waits for the starter's streams to close must not wait for us.
static void let_go_of_descriptors(const Daemon *daemon) {
    NumberList open_ones = {0};
    procfs_list_numbers(&open_ones, "/proc/self/fd");
    for (size_t i = 0; i < open_ones.count; i++)
        if ((int)open_ones.items[i] != daemon->starter)
            close((int)open_ones.items[i]);
    free(open_ones.items);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        close(standard);
    // Each takes the lowest free number.
    StoredPath log = store_path(daemon->store, daemon->entry->name, STORED_LOG);
    if (open("/dev/null", O_RDONLY) < 0 ||
        open(log.text, O_WRONLY | O_CREAT | O_APPEND, 0600) < 0 || dup(STDOUT_FILENO) < 0)
        _exit(EXIT_FAILURE);
}

_Noreturn static void run_daemon(Daemon *daemon, RecordOptions options) {
    setsid();
    if (fork() != 0) // the starter's parent need not reap it
        _exit(EXIT_SUCCESS);
    let_go_of_descriptors(daemon);
    StoredPath data = store_path(daemon->store, daemon->entry->name, STORED_DATA);
    options.output = data.text;
    RecordObserver observer = {daemon,      on_started, on_note,   on_progress,
                               on_finished, on_failed,  on_flushed};
    int exit_status;
    Error *error = store_claim(daemon->store, daemon->entry->name)
                       ? record_run(&options, &observer, &exit_status)
                       : error_system(errno, "cannot lock the recording");
    if (error)
        on_failed(daemon, error);
    _exit(error ? EXIT_FAILURE : EXIT_SUCCESS);
}

static Error *read_messages(Bytes messages, const RecordObserver *observer) {
    for (Cursor cursor = cursor_over(messages); cursor_remaining(&cursor);) {
        uint8_t kind = cursor_u8(&cursor);
        const char *text = cursor_string(&cursor);
        if (kind == MESSAGE_STARTED)
            return NULL;
        if (kind != MESSAGE_NOTE)
            return kind == MESSAGE_WRONG_USAGE ? error_usage("%s", text) : error_create("%s", text);
        observer->note(observer->context, text);
    }
    return error_create("the recorder ended before it had started");
}

Error *daemon_start(const Store *store, const BackgroundEntry *entry, const RecordOptions *options,
                    const RecordObserver *observer) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(errno, "cannot start the recorder");
    pid_t pid = fork();
    if (pid == 0)
        run_daemon(&(Daemon){store, entry, fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1)},
                   *options);
    Error *error = pid < 0 ? error_system(errno, "cannot start the recorder") : NULL;
    close(ends[1]);
    Buffer messages = {0};
    descriptor_read_all(ends[0], &messages);
    close(ends[0]);
    if (!error) {
        waitpid(pid, NULL, 0);
        error = read_messages(buffer_bytes(&messages), observer);
    }
    buffer_deinit(&messages);
    return error;
}

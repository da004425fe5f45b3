// One recording from start to end: record_run for Linux.
#include "record/record.h"

#include "base/clock.h"
#include "base/thread.h"
#include "record/linux/ladder.h"
#include "record/linux/signals.h"
#include "record/recording.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#define TICK (100 * MILLISECOND)
#define PATIENCE SECOND // with a command that was asked to end

enum {
    FEW_SAMPLES = 10,
    NOTABLE_GAP_PERCENT = 15
};

typedef struct {
    const RecordOptions *options;
    const RecordObserver *observer;
    Machine machine;
    Target target;
    Signals signals;
    Recording *recording;
    EngineSetup setup;
    Engine *engine;
    uint64_t began, ended;
    uint64_t sampled_time;
    bool timed_out;
} Session;

// Stands between the engine and the recording.
static Error *receive(void *receiver, const Event *event) {
    Session *session = receiver;
    if (event->kind == EVENT_NOTE)
        session->observer->note(session->observer->context, event->note.message);
    if (event->kind == EVENT_SAMPLE && event->sample.state == STATE_RUNNING)
        session->sampled_time += event->sample.weight;
    return event_emit(recording_sink(session->recording), event);
}

static Error *mark_time(Session *session, uint64_t now) {
    return session->engine->has_own_clock
               ? NULL
               : event_emit(session->setup.sink, &(Event){.kind = EVENT_TIME, .time = now});
}

static Error *describe(Session *session) {
    EventSink sink = session->setup.sink;
    struct utsname system = {0};
    uname(&system);
    char text[sizeof system];
    time_t now = (time_t)(clock_since_epoch() / SECOND);
    struct tm parts;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    TRY(event_emit_property(sink, "started", text));
    snprintf(text, sizeof text, "%s %s %s", system.sysname, system.release, system.machine);
    TRY(event_emit_property(sink, "system", text));
    TRY(event_emit_property(sink, "host", system.nodename));
    TRY(event_emit_property(sink, "target", buffer_text(&session->target.description)));
    return event_emit_property(sink, "engine", session->engine->name);
}

// Each thread of a running process takes descriptors, and so does each binary.
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static Error *start(Session *session) {
    TRY(target_init(&session->target, session->options));
    TRY(signals_init(&session->signals));
    allow_many_files();
    machine_observe(&session->machine, "");
    TRY(recording_create(session->options, &session->recording));
    session->setup =
        (EngineSetup){session->options, &session->machine, &session->target, {receive, session}};
    TRY(ladder_open(&session->setup, &session->engine));
    TRY(describe(session));
    TRY(session->engine->kind->start(session->engine));
    session->began = clock_monotonic();
    TRY(mark_time(session, session->began));
    return session->target.kind == TARGET_COMMAND ? child_release(&session->target.child) : NULL;
}

// Waits for a signal, or for `other` unless that is -1.
static void wait_for(Session *session, int other, uint64_t timeout) {
    struct pollfd descriptors[] = {{session->signals.descriptor, POLLIN, 0}, {other, POLLIN, 0}};
    poll(descriptors, COUNT_OF(descriptors), (int)((timeout + MILLISECOND - 1) / MILLISECOND));
    if (descriptors[0].revents)
        signals_read(&session->signals);
}

static RecordProgress progress_at(Session *session, uint64_t now) {
    RecordProgress progress = recording_progress(session->recording);
    progress.elapsed = now - session->began;
    return progress;
}

static Error *sample_until_stopped(Session *session) {
    Engine *engine = session->engine;
    Child *child = &session->target.child;
    uint64_t deadline =
        session->options->duration ? session->began + session->options->duration : UINT64_MAX;
    uint64_t next_tick = session->began + TICK;
    for (uint64_t now = session->began; now < deadline;) {
        wait_for(session, engine->descriptor, MIN_OF(next_tick, deadline) - now);
        TRY(engine->kind->collect(engine));
        if (session->signals.child_changed && !engine->reaps_children)
            child_reap(child);
        session->signals.child_changed = false;
        if (child->ended || session->signals.stop_signal)
            return NULL;

        now = clock_monotonic();
        if (now < next_tick)
            continue;
        next_tick = now + TICK;
        TRY(mark_time(session, now));
        if (target_has_ended(&session->target))
            return NULL;
        RecordProgress progress = progress_at(session, now);
        session->observer->progress(session->observer->context, &progress);
    }
    session->timed_out = true;
    return NULL;
}

static Error *explain_shortfall(Session *session, uint64_t cpu_time) {
    EventSink sink = session->setup.sink;
    RecordProgress progress = progress_at(session, session->ended);
    uint64_t interval = SECOND / session->options->frequency;
    if (session->options->event)
        return progress.samples ? NULL
                                : event_emit_note(sink, "no_samples",
                                                  "There are no samples, because %s hardly ever "
                                                  "happened. Count it with 'everprof stat -e'.",
                                                  session->options->event);
    if (progress.samples < FEW_SAMPLES && cpu_time < 2 * FEW_SAMPLES * interval) {
        bool idle =
            cpu_time < progress.elapsed / 4 && progress.elapsed > 2 * FEW_SAMPLES * interval;
        return event_emit_note(
            sink, progress.samples ? "few_samples" : "no_samples",
            "The target was too %s to be sampled well: it used %.1f ms of CPU time in %.1f ms, "
            "and a sample is taken every %.2f ms of CPU time. %s",
            idle ? "idle" : "short", in_milliseconds(cpu_time), in_milliseconds(progress.elapsed),
            in_milliseconds(interval),
            idle ? "Record it while it works."
                 : "Run it for longer or in a loop, or raise the rate with -F.");
    }
    uint64_t accounted = session->sampled_time + progress.lost_samples * interval;
    if (accounted + FEW_SAMPLES * interval / 2 >= cpu_time - cpu_time * NOTABLE_GAP_PERCENT / 100)
        return NULL;
    return event_emit_note(
        sink, "cpu_time_missed",
        "The samples cover %.0f ms of the %.0f ms of CPU time that the target used. %s",
        in_milliseconds(accounted), in_milliseconds(cpu_time),
        session->engine->sees_kernel_time
            ? "Threads that end before their first sample are missed; raise the rate with -F."
            : "The rest was likely spent in the kernel; run under sudo to see it.");
}

static Error *record(Session *session) {
    TRY(recording_begin(session->recording));
    thread_set_priority(THREAD_URGENT);
    session->observer->started(session->observer->context);
    Error *error = sample_until_stopped(session);
    session->ended = clock_monotonic();
    uint64_t cpu_time = 0;
    TRY(error_first(error, session->engine->kind->stop(session->engine, &cpu_time)));
    TRY(mark_time(session, session->ended));
    return explain_shortfall(session, cpu_time);
}

static void close_engine(Session *session) {
    if (session->engine)
        session->engine->kind->destroy(session->engine);
    session->engine = NULL;
}

static bool record_and_report(Session *session) {
    const RecordObserver *observer = session->observer;
    Error *error = record(session);
    Child *child = &session->target.child;
    // The command need not wait while the file is finished.
    if (!error && child->pid && !child_reap(child) && !session->signals.from_terminal)
        kill(child->pid, session->timed_out ? SIGTERM : session->signals.stop_signal);

    RecordSummary summary = {.engine = session->engine->name};
    close_engine(session);
    error = error_first(error, recording_finish(session->recording, !error));
    if (error) {
        observer->failed(observer->context, error);
        error_destroy(error);
        return false;
    }
    summary.progress = progress_at(session, session->ended);
    summary.tally = recording_tally(session->recording);
    observer->finished(observer->context, &summary);
    return true;
}

// A further signal gives up the wait, and leaves the command running.
static int wait_for_command(Session *session) {
    Child *child = &session->target.child;
    session->signals.stop_signal = 0;
    uint64_t explain_at = clock_monotonic() + PATIENCE;
    while (!child_reap(child)) {
        if (session->signals.stop_signal && !session->signals.from_terminal)
            return 0;
        if (clock_monotonic() > explain_at) {
            session->observer->note(session->observer->context,
                                    "Recording has stopped; waiting for the command to end.");
            explain_at = UINT64_MAX;
        }
        wait_for(session, -1, PATIENCE);
    }
    bool we_ended_it = session->timed_out && WIFSIGNALED(child->wait_status) &&
                       WTERMSIG(child->wait_status) == SIGTERM;
    return we_ended_it ? 0 : child_exit_status(child);
}

Error *record_run(const RecordOptions *options, const RecordObserver *observer, int *exit_status) {
    Session session = {.options = options, .observer = observer, .signals.descriptor = -1};
    Error *error = start(&session);
    bool recorded = !error && record_and_report(&session);
    close_engine(&session);
    recording_destroy(session.recording);
    int command_status = !error && session.target.child.pid ? wait_for_command(&session) : 0;
    *exit_status = recorded ? command_status : 1;
    signals_deinit(&session.signals);
    target_deinit(&session.target);
    return error;
}

#include "record/linux/engine.h"

const SampleSource CPU_TIME_SOURCE = {.name = "cpu-time", .unit = UNIT_NANOSECONDS};

Error *refusal_error(const Machine *machine, Refusal refusal, int code, const char *format, ...) {
    Buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    if (code)
        buffer_printf(&message, " (%s)", errno_name(code));
    buffer_append_text(&message, ".");
    diagnosis_append(machine, refusal, code, &message);
    Error *error = message.failed ? error_no_memory() : error_create("%s", buffer_text(&message));
    buffer_deinit(&message);
    return error;
}

Error *engine_note(const EngineSetup *setup, const char *note_code, Error *reason) {
    if (reason->kind == ERROR_NO_MEMORY)
        return reason;
    Error *error = event_emit_note(setup->sink, note_code, "%s", reason->message);
    error_destroy(reason);
    return error;
}

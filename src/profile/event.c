#include "profile/event.h"

Error *event_emit_note(EventSink sink, const char *code, const char *format, ...) {
    Buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    Event event = {.kind = EVENT_NOTE, .note = {code, buffer_text(&message)}};
    Error *error = message.failed ? error_no_memory() : event_emit(sink, &event);
    buffer_deinit(&message);
    return error;
}

Error *event_emit_property(EventSink sink, const char *key, const char *value) {
    return event_emit(sink, &(Event){.kind = EVENT_PROPERTY, .property = {key, value}});
}

#include "diagnose/findings.h"

#include "base/buffer.h"

#include <stdlib.h>

void findings_deinit(Findings *findings) {
    free(findings->engines.items);
    free(findings->facts.items);
    free(findings->holders.items);
    arena_deinit(&findings->texts);
}

// Ends `text` at the marker, and gives what followed.
static const char *cut_at(char *text, const char *marker) {
    char *found = strstr(text, marker);
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(marker);
}

Finding findings_split(Findings *findings, const char *topic, bool is_problem,
                       const char *message) {
    char *text = arena_copy_text(&findings->texts, message, strlen(message));
    topic = arena_copy_text(&findings->texts, topic, strlen(topic));
    if (!text || !topic) {
        findings->failed = true;
        return (Finding){.topic = "", .observed = ""};
    }
    Finding finding = {.topic = topic, .is_problem = is_problem, .observed = text};
    finding.remedy = cut_at(text, BEFORE_REMEDY);
    finding.inferred = cut_at(text, BEFORE_CAUSE);
    return finding;
}

void findings_add(Findings *findings, const char *topic, bool is_problem, const char *format, ...) {
    Buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    Finding finding = findings_split(findings, topic, is_problem, buffer_text(&message));
    findings->failed |= message.failed || !VECTOR_PUSH(&findings->facts, finding);
    buffer_deinit(&message);
}

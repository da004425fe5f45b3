#include "cli/foreign/translation.h"

#include "base/text.h"
#include "cli/dispatch.h"
#include "output/info.h"
#include "output/prose.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 40
};

void translation_deinit(Translation *translation) {
    free(translation->words.items);
    string_table_deinit(&translation->warnings);
    string_table_deinit(&translation->notes);
    for (size_t kind = 0; kind < OMITTED_KINDS; kind++)
        string_table_deinit(&translation->omitted[kind]);
    arena_deinit(&translation->storage);
}

PRINTF_LIKE(2, 0)
static const char *format_text(Translation *translation, const char *format, va_list args) {
    Buffer text = {0};
    buffer_vprintf(&text, format, args);
    const char *copy =
        text.failed ? NULL : arena_copy_text(&translation->storage, buffer_text(&text), text.size);
    buffer_deinit(&text);
    translation->failed |= !copy;
    return copy ? copy : "";
}

const char *translation_text(Translation *translation, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = format_text(translation, format, args);
    va_end(args);
    return text;
}

void translation_command(Translation *translation, const char *name) {
    translation->failed |= !VECTOR_PUSH(&translation->words, NULL);
    translation_word(translation, name);
}

void translation_word(Translation *translation, const char *word) {
    char *copy = arena_copy_text(&translation->storage, word, strlen(word));
    translation->failed |= !copy || !VECTOR_PUSH(&translation->words, NULL);
    if (!translation->failed)
        translation->words.items[translation->words.count - 2] = copy;
}

void translation_option(Translation *translation, const char *option, const char *value) {
    if (!value)
        return;
    translation_word(translation, option);
    translation_word(translation, value);
}

static void remember(Translation *translation, StringTable *table, const char *text) {
    string_table_intern(table, text);
    translation->failed |= table->failed;
}

void translation_warn(Translation *translation, const char *format, ...) {
    va_list args;
    va_start(args, format);
    remember(translation, &translation->warnings, format_text(translation, format, args));
    va_end(args);
}

void translation_note(Translation *translation, const char *format, ...) {
    va_list args;
    va_start(args, format);
    remember(translation, &translation->notes, format_text(translation, format, args));
    va_end(args);
}

void translation_omit(Translation *translation, OmittedKind kind, const char *name) {
    remember(translation, &translation->omitted[kind], name);
}

static void warn_of_omitted(Translation *translation, OmittedKind kind) {
    static const char *const LEADS[OMITTED_KINDS] = {
        [OMITTED_EVENT] = "These kernel events have no counterpart",
        [OMITTED_STACK] = "Stacks on these events have no counterpart",
        [OMITTED_PROVIDER] = "These ETW providers have no counterpart",
        [OMITTED_COUNTER] = "A recording samples on one counter and counts none, so these have no "
                            "counterpart",
    };
    const StringTable *names = &translation->omitted[kind];
    uint32_t count = string_table_count(names) - 1;
    Buffer list = {0};
    for (uint32_t id = 1; id <= MIN_OF(count, MOST_LISTED); id++)
        buffer_printf(&list, "%s%s", id > 1 ? ", " : "", string_table_text(names, id));
    if (count > MOST_LISTED)
        buffer_printf(&list, " and %s more", prose_count(count - MOST_LISTED).text);
    if (count > 0)
        translation_warn(translation, "%s and are left out: %s.", LEADS[kind], buffer_text(&list));
    translation->failed |= list.failed;
    buffer_deinit(&list);
}

static void print_remarks(const Translation *translation) {
    Terminal terminal = terminal_of(stderr);
    for (uint32_t id = 1; id < string_table_count(&translation->warnings); id++)
        prose_paragraph(&terminal, STYLE_WARM, "warning: ", "%s",
                        string_table_text(&translation->warnings, id));
    for (uint32_t id = 1; id < string_table_count(&translation->notes); id++)
        info_print_note(&terminal, string_table_text(&translation->notes, id));
}

static bool begins_command(const Translation *translation, size_t index) {
    return index == 0 || !translation->words.items[index - 1];
}

static Error *print_commands(const Translation *translation) {
    Buffer quoted = {0};
    Buffer printable = {0};
    for (size_t i = 0; i < translation->words.count; i++) {
        if (begins_command(translation, i))
            buffer_append_text(&quoted, i ? "; everprof" : "everprof");
        if (translation->words.items[i]) {
            buffer_append_text(&quoted, " ");
            text_append_quoted(&quoted, translation->words.items[i]);
        }
    }
    text_append_printable(&printable, buffer_text(&quoted));
    bool failed = quoted.failed || printable.failed;
    if (!failed && printable.size > 0)
        puts(buffer_text(&printable));
    buffer_deinit(&quoted);
    buffer_deinit(&printable);
    return failed ? error_no_memory() : NULL;
}

// One session that cannot be stopped must not leave the others running.
static Error *run_commands(const Translation *translation, int *exit_status) {
    Error *error = NULL;
    for (size_t i = 0; i < translation->words.count; i++)
        if (begins_command(translation, i))
            error = error_first(error, dispatch_run(&translation->words.items[i], exit_status));
    return error;
}

Error *translation_finish(Translation *translation, bool is_dry_run, int *exit_status) {
    for (OmittedKind kind = 0; kind < OMITTED_KINDS; kind++)
        warn_of_omitted(translation, kind);
    if (translation->failed)
        return error_no_memory();
    print_remarks(translation);
    return is_dry_run ? print_commands(translation) : run_commands(translation, exit_status);
}

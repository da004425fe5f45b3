#include "cli/foreign/foreign_line.h"

#include "base/text.h"
#include "cli/foreign/names.h"
#include "cli/help.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define DRY_RUN "dry-run"

typedef struct {
    const ForeignTool *tool;
    ForeignLine *line;
    Translation *translation;
    bool takes_values; // the last option may have the next word
    bool is_launching; // the next word that is no option begins the command
} Parser;

// A word, read as if it were an option.
typedef struct {
    const char *spelling, *name;
    const char *joined_value; // or NULL
    const ForeignOption *option;
    Suggestion suggestion;
} Word;

static Word read_word(const Parser *parser, const char *text) {
    size_t length = parser->tool->joins_values ? strcspn(text, ":=") : strlen(text);
    Word word = {
        .spelling = translation_text(parser->translation, "%.*s", (int)length, text),
        .joined_value = text[length] ? text + length + 1 : NULL,
    };
    word.name = word.spelling + (word.spelling[0] == '/' ? 1 : strspn(word.spelling, "-"));
    word.suggestion.typed = word.name;
    for (const ForeignOption *option = parser->tool->options; option->name; option++) {
        if (names_equal(option->name, word.name))
            word.option = option;
        suggestion_offer(&word.suggestion, option->name);
    }
    suggestion_offer(&word.suggestion, DRY_RUN);
    return word;
}

static ForeignGiven *open_option(const Parser *parser) {
    if (!parser->takes_values)
        return NULL;
    ForeignGiven *last = &parser->line->options.items[parser->line->options.count - 1];
    return last->value_count < (last->option ? last->option->most_values : MOST_VALUES) ? last
                                                                                        : NULL;
}

static bool lacks_values(const ForeignGiven *given) {
    return given && given->option && given->value_count < given->option->least_values;
}

static bool asks_for_help(const Word *word) {
    return names_equal(word->name, "?") || names_equal(word->name, "help") ||
           names_equal(word->name, "h");
}

// Here a slash also begins a path, so an unknown name counts only where no path would fit.
static bool is_option(const Parser *parser, const char *text, const Word *word) {
    if (text[0] != '/')
        return text[0] == '-' && *word->name && !isdigit((unsigned char)*word->name);
    if (word->option || names_equal(word->name, DRY_RUN))
        return true;
    return !strpbrk(word->name, "/.") && !parser->is_launching &&
           !lacks_values(open_option(parser));
}

// The end of a sentence about an unknown option; "" if no option is like it.
static const char *hint_for(const Parser *parser, const Word *word) {
    const char *best = word->suggestion.best;
    if (word->option || !best)
        return "";
    const char *prefix = word->spelling[0] == '/' ? "/" : "-";
    return translation_text(parser->translation, "; did you mean '%s%s'?",
                            strcmp(best, DRY_RUN) == 0 ? "--" : prefix, best);
}

// The real tools have more options than are listed, and many are alike, so only a near miss is
// refused. So is any try at --dry-run, which must never end in a real run.
static bool is_mistyped(const Word *word) {
    const Suggestion *suggestion = &word->suggestion;
    if (word->option)
        return false;
    if (text_starts_with(word->spelling, "--"))
        return true;
    return suggestion->best &&
           (strcmp(suggestion->best, DRY_RUN) == 0 || names_is_slip(suggestion));
}

static Error *add_option(Parser *parser, const Word *word) {
    const char *hint = hint_for(parser, word);
    if (is_mistyped(word))
        return error_usage("%s has no option '%s'%s", parser->tool->command->name, word->spelling,
                           hint);
    ForeignGiven given = {
        .option = word->option,
        .spelling = word->spelling,
        .hint = hint,
        .values = {word->joined_value},
        .value_count = word->joined_value != NULL,
    };
    if (!VECTOR_PUSH(&parser->line->options, given))
        return error_no_memory();
    parser->takes_values = !parser->tool->joins_values;
    return NULL;
}

static Error *add_plain_word(Parser *parser, const char *text) {
    ForeignGiven *given = open_option(parser);
    if (given) {
        given->values[given->value_count++] = text;
        return NULL;
    }
    const char *verb = parser->tool->launching_verb;
    parser->is_launching = verb && parser->line->operands.count == 0 && names_equal(text, verb);
    return VECTOR_PUSH(&parser->line->operands, text) ? NULL : error_no_memory();
}

static Error *parse(Parser *parser, char *const *words) {
    ForeignLine *line = parser->line;
    for (char *const *at = words; at && *at && !line->wants_help; at++) {
        Word word = read_word(parser, *at);
        if (parser->translation->failed)
            return error_no_memory();
        bool is_plain = !is_option(parser, *at, &word);
        if (is_plain && parser->is_launching) {
            at += strcmp(*at, "--") == 0;
            line->command = *at ? at : NULL;
            break;
        }
        if (is_plain)
            TRY(add_plain_word(parser, *at));
        else if (names_equal(word.name, DRY_RUN))
            line->is_dry_run = true;
        else if (asks_for_help(&word))
            line->wants_help = true;
        else
            TRY(add_option(parser, &word));
    }
    return NULL;
}

static Error *check_values(const ForeignTool *tool, const ForeignLine *line) {
    for (size_t i = 0; i < line->options.count; i++) {
        const ForeignGiven *given = &line->options.items[i];
        size_t least = given->option ? given->option->least_values : 0;
        if (!lacks_values(given) && (least == 0 || *given->values[least - 1]))
            continue;
        if (tool->joins_values)
            return error_usage("%s needs a value, as in %s:VALUE", given->spelling,
                               given->spelling);
        return error_usage("%s needs %s", given->spelling, least > 1 ? "two values" : "a value");
    }
    return NULL;
}

static void warn_of_untaken(const ForeignLine *line, Translation *translation) {
    for (size_t i = 0; i < line->options.count; i++) {
        const ForeignGiven *given = &line->options.items[i];
        const ForeignOption *option = given->option;
        if (given->is_taken || (option && option->is_implied))
            continue;
        if (option && option->reason)
            translation_warn(translation, "%s has no counterpart and is ignored: %s.",
                             given->spelling, option->reason);
        else
            translation_warn(translation, "%s has no counterpart here and is ignored%s",
                             given->spelling, *given->hint ? given->hint : ".");
    }
}

static Error *translate_and_finish(Parser *parser, char *const *words, int *exit_status) {
    TRY(parse(parser, words));
    if (parser->line->wants_help) {
        help_print_command(stdout, parser->tool->command);
        return NULL;
    }
    TRY(check_values(parser->tool, parser->line));
    TRY(parser->tool->translate(parser->line, parser->translation));
    warn_of_untaken(parser->line, parser->translation);
    return translation_finish(parser->translation, parser->line->is_dry_run, exit_status);
}

Error *foreign_line_run(const ForeignTool *tool, const Arguments *arguments, int *exit_status) {
    ForeignLine line = {0};
    Translation translation = {0};
    Parser parser = {.tool = tool, .line = &line, .translation = &translation};
    Error *error = translate_and_finish(&parser, arguments->command, exit_status);
    translation_deinit(&translation);
    free(line.options.items);
    free(line.operands.items);
    return error;
}

bool foreign_given_take(ForeignGiven *given, const char *name) {
    bool matches = given->option && strcmp(given->option->name, name) == 0;
    given->is_taken |= matches;
    return matches;
}

Error *foreign_given_number(const ForeignGiven *given, uint64_t most, uint64_t *number) {
    if (given && (!text_to_unsigned(given->values[0], number) || *number > most))
        return error_usage("%s needs a whole number up to %" PRIu64 ", not '%s'", given->spelling,
                           most, given->values[0]);
    return NULL;
}

const ForeignGiven *foreign_line_take(ForeignLine *line, const char *name) {
    const ForeignGiven *last = NULL;
    for (size_t i = 0; i < line->options.count; i++)
        if (foreign_given_take(&line->options.items[i], name))
            last = &line->options.items[i];
    return last;
}

const char *foreign_line_value(ForeignLine *line, const char *name) {
    const ForeignGiven *given = foreign_line_take(line, name);
    return given ? given->values[0] : NULL;
}

Error *foreign_line_number(ForeignLine *line, const char *name, uint64_t most, uint64_t *number) {
    return foreign_given_number(foreign_line_take(line, name), most, number);
}

Error *foreign_line_expect_operands(const ForeignLine *line, size_t count) {
    if (line->operands.count > count)
        return error_usage("'%s' belongs to no option; put a name with spaces in quotes",
                           line->operands.items[count]);
    return NULL;
}

Error *foreign_line_without_action(const ForeignLine *line, const char *example) {
    for (size_t i = 0; i < line->options.count; i++)
        if (line->options.items[i].option && line->options.items[i].option->reason)
            return NULL;
    if (line->options.count > 0)
        return error_usage("%s is no action that everprof translates%s",
                           line->options.items[0].spelling, line->options.items[0].hint);
    return error_usage("say what to do, such as '%s'", example);
}

Error *foreign_line_find_verb(const char *typed, const char *const *verbs, const char **verb) {
    *verb = typed;
    for (size_t i = 0; verbs[i]; i++)
        if (names_equal(typed, verbs[i]))
            *verb = verbs[i];
    return arguments_check_choice("verb", *verb, verbs);
}

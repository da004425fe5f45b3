#include "cli/foreign/plan.h"

#include "cli/foreign/names.h"

#include <inttypes.h>

enum {
    SMALLEST_RING_KIB = 64
};

static const char *number_text(Translation *translation, uint64_t number) {
    return number ? translation_text(translation, "%" PRIu64, number) : NULL;
}

static const char *ring_text(Translation *translation, uint64_t kib) {
    if (kib == 0)
        return NULL;
    if (kib < SMALLEST_RING_KIB)
        translation_note(translation, "The ring has %d KiB, the least possible, not %" PRIu64 ".",
                         SMALLEST_RING_KIB, kib);
    uint64_t amount = MAX_OF(kib, SMALLEST_RING_KIB);
    const char *unit = "KMG";
    for (; unit[1] && amount % 1024 == 0; unit++)
        amount /= 1024;
    return translation_text(translation, "%" PRIu64 "%c", amount, *unit);
}

static void add_options(Translation *translation, const Plan *plan) {
    if (!(plan->wants & WANTS_SAMPLES))
        translation_note(translation,
                         "CPU samples were not asked for, but every recording has them.");
    translation_option(translation, "-o", names_output(translation, plan->output));
    translation_option(translation, "-F", number_text(translation, plan->frequency));
    translation_option(translation, "-d", number_text(translation, plan->seconds));
    translation_option(translation, "-e", plan->event);
    if (plan->wants & WANTS_OFF_CPU)
        translation_word(translation, "--off-cpu");
    if (plan->wants & WANTS_INTERRUPTS)
        translation_word(translation, "--interrupts");
    translation_option(translation, "--ring", ring_text(translation, plan->ring_kib));
    if (plan->command) {
        translation_word(translation, "--");
        for (char *const *word = plan->command; *word; word++)
            translation_word(translation, *word);
    } else if (plan->pid) {
        translation_option(translation, "-p", number_text(translation, plan->pid));
    } else {
        translation_word(translation, "-a");
    }
}

void plan_record(Translation *translation, const Plan *plan) {
    translation_command(translation, "record");
    add_options(translation, plan);
}

void plan_start(Translation *translation, const char *session, const Plan *plan) {
    plan_control(translation, "start", session, NULL);
    add_options(translation, plan);
}

void plan_control(Translation *translation, const char *verb, const char *session,
                  const char *output) {
    translation_command(translation, verb);
    translation_word(translation, names_recording(translation, session));
    translation_option(translation, "-o", names_output(translation, output));
}

void plan_report(Translation *translation, const char *input) {
    translation_command(translation, "report");
    translation_word(translation, names_input(translation, input));
}

void plan_list_counters(Translation *translation) {
    translation_command(translation, "stat");
    translation_word(translation, "--list");
}

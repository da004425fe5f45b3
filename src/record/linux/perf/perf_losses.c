#include "record/linux/perf/perf_losses.h"

#include <inttypes.h>

static Error *report_samples(PerfRig *rig, uint64_t undelivered) {
    const EngineSetup *setup = rig->setup;
    uint64_t announced = rig->decoder.lost[CHANNEL_SAMPLES];
    uint64_t rest = undelivered - MIN_OF(announced, undelivered);
    // A full ring tells of its loss only with its next record, which may never have come.
    if (rest && rig->channels.sample_ring_was_full)
        return perf_decoder_add_loss(&rig->decoder, rest);
    if (rest)
        return event_emit_note(setup->sink, "kernel_skipped",
                               "The kernel skipped %" PRIu64
                               " samples by itself, although its buffer had room. This "
                               "happens at high rates with deep stacks; a lower -F avoids it.",
                               rest);
    if (!rig->channels.sample_ring_was_full || !rig->support.no_lost_count)
        return NULL;
    return engine_note(
        setup, "lost_count_inexact",
        refusal_error(
            setup->machine, REFUSED_NEW_FEATURE, rig->support.no_lost_count,
            "Samples lost at the very end may be uncounted: the exact count was refused"));
}

Error *perf_losses_report(PerfRig *rig, uint64_t undelivered) {
    static const struct {
        Channel channel;
        const char *code, *message;
    } OTHERS[] = {
        {CHANNEL_NEWS, "lost_mappings",
         "records of processes and their mappings were lost, so some short-lived processes may "
         "have cut stacks. Raise 'ulimit -l' for larger buffers."},
        {CHANNEL_TIMING, "lost_timing",
         "records of context switches or interrupts were lost, so some of their times are missing. "
         "Record fewer threads."},
        {CHANNEL_STOPS, "lost_wait_stacks",
         "waits have their times but no stacks, because threads switched faster than stacks could "
         "be read. Record fewer threads."},
    };
    const EngineSetup *setup = rig->setup;
    TRY(report_samples(rig, undelivered));
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        if (rig->decoder.lost[OTHERS[i].channel])
            TRY(event_emit_note(setup->sink, OTHERS[i].code, "%" PRIu64 " %s",
                                rig->decoder.lost[OTHERS[i].channel], OTHERS[i].message));
    if (rig->decoder.throttlings == 0)
        return NULL;
    return engine_note(setup, "throttled",
                       refusal_error(setup->machine, REFUSED_RATE, 0,
                                     "Times are too low: the kernel paused sampling %" PRIu64
                                     " times",
                                     rig->decoder.throttlings));
}

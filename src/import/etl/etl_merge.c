#include "import/etl/etl_merge.h"

#include <stdlib.h>

enum {
    MOST_HELD_BYTES = 256 << 20
};

typedef struct {
    const EtlSpan *span;
    Buffer bytes;
    Cursor rest;
    EtlRecord record; // the next one
    uint64_t time;

    // For a run of batches: a packet names the thread that leaves, so the next one is needed too.
    EtlSwitches batch;
    EtlSwitch change, next_change;
    bool has_next_change;
} Run;

typedef struct {
    const EtlFile *file;
    VECTOR(Run *) heap; // the earliest first
    Run *spare;
    Buffer scratch;
    uint64_t held_bytes;
} Merge;

static void run_destroy(Run *run) {
    if (run)
        buffer_deinit(&run->bytes);
    free(run);
}

static bool read_packet(const Merge *merge, Run *run) {
    while (!etl_switches_next(&run->batch, &run->next_change)) {
        if (!etl_record_next(&run->rest, &run->record))
            return false;
        if (etl_is_switch_batch(&run->record))
            run->batch = etl_switches_of(merge->file, &run->record);
    }
    return true;
}

static bool advance_in_batches(const Merge *merge, Run *run) {
    if (!run->has_next_change)
        return false;
    run->change = run->next_change;
    run->time = run->change.time;
    run->has_next_change = read_packet(merge, run);
    if (run->has_next_change)
        run->change.new_tid = run->next_change.old_tid;
    return true;
}

static bool advance(const Merge *merge, Run *run) {
    if (run->span->is_of_batches)
        return advance_in_batches(merge, run);
    while (etl_record_next(&run->rest, &run->record)) {
        if (etl_is_replayed(&run->record)) {
            run->time = etl_time(merge->file, run->record.ticks);
            return true;
        }
    }
    return false;
}

static bool is_before(const Run *a, const Run *b) {
    return a->time != b->time ? a->time < b->time : a->span < b->span;
}

static void sink_first(Merge *merge) {
    Run **heap = merge->heap.items;
    Run *run = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap.count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static bool open_run(Merge *merge, const EtlSpan *span) {
    if (!merge->spare)
        merge->spare = calloc(1, sizeof *merge->spare);
    Run *run = merge->spare;
    if (!run || !VECTOR_RESERVE(&merge->heap, merge->heap.count + 1))
        return false;
    run->span = span;
    etl_buffer_load(merge->file, &span->buffer, &merge->scratch, &run->bytes);
    run->rest = cursor_over(buffer_bytes(&run->bytes));
    run->batch = (EtlSwitches){.is_batch = true};
    run->has_next_change = span->is_of_batches && read_packet(merge, run);
    if (!advance(merge, run))
        return !run->bytes.failed && !merge->scratch.failed;
    merge->spare = NULL;
    merge->held_bytes += run->bytes.capacity;
    size_t at = merge->heap.count++;
    for (; at > 0 && is_before(run, merge->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        merge->heap.items[at] = merge->heap.items[(at - 1) / 2];
    merge->heap.items[at] = run;
    return true;
}

static void step(Merge *merge) {
    Run *run = merge->heap.items[0];
    if (!advance(merge, run)) {
        merge->held_bytes -= run->bytes.capacity;
        merge->heap.items[0] = merge->heap.items[--merge->heap.count];
        run_destroy(merge->spare);
        merge->spare = run;
    }
    if (merge->heap.count)
        sink_first(merge);
}

Error *etl_merge(const EtlSurvey *survey, EtlVisitor visitor, bool *is_ordered) {
    Merge merge = {.file = &survey->file};
    Error *error = NULL;
    for (size_t next = 0; !error && (next < survey->spans.count || merge.heap.count);) {
        const Run *first = merge.heap.count ? merge.heap.items[0] : NULL;
        bool is_due = next < survey->spans.count &&
                      (!first || survey->spans.items[next].first_time <= first->time);
        if (!first || (is_due && merge.held_bytes < MOST_HELD_BYTES)) {
            error = open_run(&merge, &survey->spans.items[next++]) ? NULL : error_no_memory();
            continue;
        }
        *is_ordered &= !is_due;
        uint32_t cpu = first->span->buffer.cpu;
        error = first->span->is_of_batches
                    ? visitor.see_batched_switch(visitor.context, &first->change, cpu)
                    : visitor.see_record(visitor.context, &first->record, first->time, cpu);
        step(&merge);
    }
    for (size_t i = 0; i < merge.heap.count; i++)
        run_destroy(merge.heap.items[i]);
    run_destroy(merge.spare);
    free(merge.heap.items);
    buffer_deinit(&merge.scratch);
    return error;
}

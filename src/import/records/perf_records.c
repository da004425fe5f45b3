// Gives each record of a perf.data file its event, kind and owner. The bodies stay raw.
#include "import/records/records.h"

#include "import/perf/perf_header.h"
#include "import/perf/perf_stream.h"

#include <stdio.h>

typedef struct {
    RecordSink sink; // none in the first pass, which finds the start
    uint64_t start;
} Pass;

static const char *const KINDS[] = {
    [1] = "MMAP",
    "LOST",
    "COMM",
    "EXIT",
    "THROTTLE",
    "UNTHROTTLE",
    "FORK",
    "READ",
    "SAMPLE",
    "MMAP2",
    "AUX",
    "ITRACE_START",
    "LOST_SAMPLES",
    "SWITCH",
    "SWITCH_CPU_WIDE",
    "NAMESPACES",
    "KSYMBOL",
    "BPF_EVENT",
    "CGROUP",
    "TEXT_POKE",
    "AUX_OUTPUT_HW_ID",
    [64] = "ATTR",
    "EVENT_TYPE",
    "TRACING_DATA",
    "BUILD_ID",
    "FINISHED_ROUND",
    "ID_INDEX",
    "AUXTRACE_INFO",
    "AUXTRACE",
    "AUXTRACE_ERROR",
    "THREAD_MAP",
    "CPU_MAP",
    "STAT_CONFIG",
    "STAT",
    "STAT_ROUND",
    "EVENT_UPDATE",
    "TIME_CONV",
    "FEATURE",
    "COMPRESSED",
    "FINISHED_INIT",
};

static size_t size_of(const PerfSource *source, uint64_t fields) {
    return 8 * (size_t)__builtin_popcountll(source->fields & fields);
}

// A sample starts with these fields, and the other records end with them.
static void read_owner(const PerfSource *source, const PerfRecord *stored, TraceRecord *record) {
    Cursor body = stored->body;
    uint64_t before_cpu = FIELD_TIME | FIELD_ID | FIELD_STREAM_ID;
    if (stored->type == RECORD_SAMPLE) {
        cursor_skip(&body, size_of(source, FIELD_IDENTIFIER | FIELD_IP));
        before_cpu |= FIELD_ADDRESS;
    } else if (source->all_records_have_ids) {
        size_t size = size_of(source, FIELD_TID | before_cpu | FIELD_CPU | FIELD_IDENTIFIER);
        cursor_skip(&body, cursor_remaining(&body) - size);
    } else {
        return;
    }
    uint32_t pid = source->fields & FIELD_TID ? cursor_u32(&body) : RECORD_UNKNOWN;
    uint32_t tid = source->fields & FIELD_TID ? cursor_u32(&body) : RECORD_UNKNOWN;
    cursor_skip(&body, size_of(source, before_cpu));
    uint32_t cpu = source->fields & FIELD_CPU ? cursor_u32(&body) : RECORD_UNKNOWN;
    if (body.failed)
        return;
    record->pid = pid;
    record->tid = tid;
    record->cpu = cpu;
}

static Error *see_record(Pass *pass, PerfHeader *header, PerfRecord stored) {
    const PerfSource *source =
        stored.type <= RECORD_LAST_OF_KERNEL ? perf_sources_find(&header->sources, &stored) : NULL;
    uint64_t time = source ? perf_source_time_of(source, &stored) : 0;
    if (time)
        pass->start = MIN_OF(pass->start, time);
    if (pass->sink.see) {
        char number[24];
        snprintf(number, sizeof number, "id:%u", stored.type);
        bool is_named = stored.type < COUNT_OF(KINDS) && KINDS[stored.type];
        Cursor body = stored.body;
        TraceRecord record = {
            .provider = source && stored.type == RECORD_SAMPLE ? source->source.name : "perf",
            .kind = is_named ? KINDS[stored.type] : number,
            .id = stored.type,
            .version = RECORD_UNKNOWN,
            .pid = RECORD_UNKNOWN,
            .tid = RECORD_UNKNOWN,
            .cpu = RECORD_UNKNOWN,
            .has_time = time != 0,
            .time = (int64_t)(time - pass->start),
            .payload = cursor_bytes(&body, cursor_remaining(&body)),
        };
        // What perf makes up for things that were already there has zeros in place of an owner.
        if (source && (time || stored.type == RECORD_SAMPLE))
            read_owner(source, &stored, &record);
        TRY(pass->sink.see(pass->sink.context, &record));
    }
    bool is_of_perf = stored.type >= RECORD_ATTRIBUTE && stored.type <= RECORD_LAST_OF_PERF;
    return is_of_perf && stored.type != RECORD_FINISHED_ROUND
               ? perf_header_add_record(header, &stored)
               : NULL;
}

static Error *ignore_event(void *receiver, const Event *event) {
    (void)receiver;
    (void)event;
    return NULL;
}

static Error *run_pass(Pass *pass, const File *file, bool *truncated) {
    PerfHeader header;
    Error *error = perf_header_init(&header, file, (EventSink){ignore_event, NULL});
    if (!error) {
        PerfStream stream;
        perf_stream_init(&stream, file, header.big_endian, header.data_start, header.data_end);
        for (PerfStoredRecord stored; !error && perf_stream_next(&stream, &stored);)
            error = see_record(pass, &header, perf_stream_open(&stream, stored));
        if (!error && stream.out_of_memory)
            error = error_no_memory();
        *truncated = header.unfinished || header.lacks_features || stream.damage;
        perf_stream_deinit(&stream);
    }
    perf_header_deinit(&header);
    return error;
}

Error *perf_records_read(const File *file, RecordSink sink, bool *truncated) {
    Pass pass = {.start = UINT64_MAX};
    TRY(run_pass(&pass, file, truncated));
    pass.sink = sink;
    return run_pass(&pass, file, truncated);
}

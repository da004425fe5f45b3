#include "fuzzing.h"
#include "import/jit/jit_files.h"

static Error *check_event(void *receiver, const Event *event) {
    *(size_t *)receiver +=
        strlen(event->kind == EVENT_CODE ? event->code.name : event->note.message);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    File *file = fuzzing_file(data, size);
    size_t length = 0;
    EventSink sink = {check_event, &length};
    error_destroy(jitdump_recognise(file) ? jitdump_import(file, sink)
                                          : perf_map_import(file, "perf-1.map", sink));
    file_release(file);
    return 0;
}

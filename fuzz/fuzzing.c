#include "fuzzing.h"

#include "import/open.h"
#include "query/health.h"
#include "query/report.h"

#include <stdlib.h>

File *fuzzing_file(const uint8_t *data, size_t size) {
    Buffer contents = {0};
    buffer_append(&contents, data, size);
    File *file = file_from_memory(&contents);
    if (!file)
        abort();
    return file;
}

static Error *query(const Profile *profile, Selection *selection, Health *health, Report *report) {
    ReportRequest request = {0};
    TRY(key_list_parse("container,process,thread,state,module,function,line", &request.keys));
    TRY(selection_init(selection, profile, &(Filter){.all_events = true}));
    TRY(health_init(health, selection));
    return report_init(report, selection, &request);
}

int fuzzing_report(const uint8_t *data, size_t size, bool (*recognise)(const File *)) {
    File *file = fuzzing_file(data, size);
    Profile *profile = NULL;
    if (recognise(file))
        error_destroy(
            import_open_file(file, &(OpenOptions){.idle = true, .waits = true}, &profile));
    if (profile) {
        Selection selection = {0};
        Health health = {0};
        Report report = {0};
        error_destroy(query(profile, &selection, &health, &report));
        report_deinit(&report);
        health_deinit(&health);
        selection_deinit(&selection);
    }
    profile_destroy(profile);
    file_release(file);
    return 0;
}

// The tables behind layout_describe.
#include "import/records/layouts.h"

typedef struct {
    uint32_t id;
    const char *kind, *layout;
} KnownEvent;

static const char PROCESS[] =
    "v1 key:p pid:4 parent_pid:4 session_id:4 exit_status:i v3 directory_table:p v4 flags:x "
    "v1 user:u image:s v2 command_line:w v4 package:w application:w v5 exit_time:t";
static const char THREAD[] =
    "v1 pid:4 tid:4 v2 stack_base:p stack_limit:p user_stack_base:p user_stack_limit:p affinity:p "
    "start_address:p teb:p service_tag:4 v3 priority:1 page_priority:1 io_priority:1 flags:1 "
    "name:w";
static const char IMAGE[] = "v1 base:p size:p pid:4 v2 checksum:x timestamp:4 :4 preferred_base:p "
                            ":8 :8 v1 path:w";
static const char INTERVAL[] = "source:4 interval:4 old_interval:4 v3 name:w";
static const char DPC[] = "start_ticks:8 routine:p";
static const char ISR[] = "start_ticks:8 routine:p result:1 vector:2 :1 message:4";
static const char KEY_USE[] = "event_ticks:8 pid:4 tid:4 key:p";
static const char KEY[] = "key:p frames:p*";
static const char PDB[] = "base:p pid:4 guid:g age:4 pdb:s";
static const char METHOD[] = "method_id:X module_id:X start:X size:4 token:x flags:x "
                             "v1 runtime:2 v2 rejit_id:8";
static const char NAMED_METHOD[] = "method_id:X module_id:X start:X size:4 token:x flags:x type:w "
                                   "name:w signature:w v1 runtime:2 v2 rejit_id:8";
static const char IL_MAP[] = "method_id:X rejit_id:8 extent:1 count:2 il_offsets:i# "
                             "native_offsets:4# runtime:2";
static const char MODULE[] =
    "module_id:X assembly_id:X flags:x :4 il_path:w native_path:w v1 runtime:2 v2 pdb_guid:g "
    "pdb_age:4 pdb:w native_pdb_guid:g native_pdb_age:4 native_pdb:w";
static const char CLR_STACK[] = "runtime:2 :2 count:4 frames:p#";

static const KnownEvent KERNEL[] = {
    {0x0000, "EventTrace/Header",
     "buffer_size:4 os_major:1 os_minor:1 :2 os_build:4 cpus:4 end_time:t timer_resolution:4 "
     "maximum_file_mb:4 mode:x buffers:4 :4 pointer_size:4 events_lost:4 cpu_mhz:4"},
    {0x0005, "EventTrace/Extension", NULL},
    {0x0008, "EventTrace/RundownComplete", NULL},
    {0x0020, "EventTrace/EndExtension", NULL},
    {0x0050, "EventTrace/Partition", "version:2 :2 type:4 clock_offset:8 partition:g parent:g"},
    {0x0301, "Process/Start", PROCESS},
    {0x0302, "Process/Stop", PROCESS},
    {0x0303, "Process/DCStart", PROCESS},
    {0x0304, "Process/DCStop", PROCESS},
    {0x030a, "Image/Load", IMAGE},
    {0x030b, "Process/Terminate", "pid:4"},
    {0x0327, "Process/Defunct", PROCESS},
    {0x0501, "Thread/Start", THREAD},
    {0x0502, "Thread/Stop", THREAD},
    {0x0503, "Thread/DCStart", THREAD},
    {0x0504, "Thread/DCStop", THREAD},
    {0x0524, "Thread/CSwitch",
     "new_tid:4 old_tid:4 new_priority:b old_priority:b previous_c_state:1 :1 old_wait_reason:1 "
     "old_wait_mode:1 old_state:1 old_ideal_cpu:1 new_wait_time:4 remaining_quantum:i"},
    {0x0525, "Thread/CompactCSwitch", NULL},
    {0x0532, "Thread/Ready", "readied_tid:4 adjust_reason:b adjust_increment:b flags:1 :1"},
    {0x0548, "Thread/SetName", "pid:4 tid:4 name:w"},
    {0x0f2e, "PerfInfo/Sample", "address:p tid:4 count:2 flags:1 rank:1"},
    {0x0f2f, "PerfInfo/PMCSample", "address:p tid:4 source:2 :2"},
    {0x0f32, "PerfInfo/MessageISR", ISR},
    {0x0f42, "PerfInfo/ThreadedDPC", DPC},
    {0x0f43, "PerfInfo/ISR", ISR},
    {0x0f44, "PerfInfo/DPC", DPC},
    {0x0f45, "PerfInfo/TimerDPC", DPC},
    {0x0f48, "PerfInfo/SetInterval", INTERVAL},
    {0x0f49, "PerfInfo/CollectionStart", INTERVAL},
    {0x0f4a, "PerfInfo/CollectionEnd", INTERVAL},
    {0x1402, "Image/Unload", IMAGE},
    {0x1403, "Image/DCStart", IMAGE},
    {0x1404, "Image/DCStop", IMAGE},
    {0x140a, "Image/Load", IMAGE},
    {0x1421, "Image/KernelBase", "base:p"},
    {0x1422, "Image/HypercallPage", "base:p"},
    {0x1820, "StackWalk/Stack", "event_ticks:8 pid:4 tid:4 frames:p*"},
    {0x1823, "StackWalk/KeyDelete", KEY},
    {0x1824, "StackWalk/KeyRundown", KEY},
    {0x1825, "StackWalk/KernelKey", KEY_USE},
    {0x1826, "StackWalk/UserKey", KEY_USE},
    {0},
};

static const KnownEvent IMAGE_ID[] = {
    {0, "ImageID", "base:p size:p pid:4 timestamp:4 original_name:w"},
    {32, "ImageID/None", "base:p pid:4"},
    {36, "ImageID/RSDS", PDB},
    {37, "ImageID/ILRSDS", PDB},
    {64, "ImageID/FileVersion", "size:4 timestamp:4 original_name:w description:w texts:w*"},
    {0},
};

static const KnownEvent CLR[] = {
    {1, "GC/Start", "v1 count:4 depth:4 reason:4 type:4 runtime:2 v2 client_sequence:8"},
    {2, "GC/Stop", "v1 count:4 depth:4 runtime:2"},
    {10, "GC/AllocationTick",
     "amount:4 kind:4 v1 runtime:2 v2 amount64:8 type_id:p type:w heap:4 v3 address:p"},
    {80, "Exception/Start", "v1 type:w message:w address:p hresult:x flags:2 runtime:2"},
    {82, "ClrStack/Walk", CLR_STACK},
    {141, "Method/Load", METHOD},
    {142, "Method/Unload", METHOD},
    {143, "Method/LoadVerbose", NAMED_METHOD},
    {144, "Method/UnloadVerbose", NAMED_METHOD},
    {145, "Method/JittingStarted",
     "method_id:X module_id:X token:x il_size:4 type:w name:w signature:w v1 runtime:2"},
    {152, "Loader/ModuleLoad", MODULE},
    {153, "Loader/ModuleUnload", MODULE},
    {190, "Method/ILToNativeMap", IL_MAP},
    {0},
};

static const KnownEvent CLR_RUNDOWN[] = {
    {0, "ClrStack/Walk", CLR_STACK},
    {141, "Method/DCStart", METHOD},
    {142, "Method/DCStop", METHOD},
    {143, "Method/DCStartVerbose", NAMED_METHOD},
    {144, "Method/DCStopVerbose", NAMED_METHOD},
    {149, "Method/ILToNativeMapDCStart", IL_MAP},
    {150, "Method/ILToNativeMapDCStop", IL_MAP},
    {153, "Loader/ModuleDCStart", MODULE},
    {154, "Loader/ModuleDCStop", MODULE},
    {0},
};

static const KnownEvent SAMPLER[] = {{0, "Thread/Sample", "type:4"}, {0}};

void layout_describe(TraceRecord *record) {
    static const struct {
        const char *name;
        const KnownEvent *events;
    } PROVIDERS[] = {
        {PROVIDER_KERNEL, KERNEL},
        {PROVIDER_IMAGE_ID, IMAGE_ID},
        {PROVIDER_CLR, CLR},
        {PROVIDER_CLR_RUNDOWN, CLR_RUNDOWN},
        {"Microsoft-DotNETCore-SampleProfiler", SAMPLER},
    };
    for (size_t i = 0; i < COUNT_OF(PROVIDERS); i++) {
        if (strcmp(record->provider, PROVIDERS[i].name) != 0)
            continue;
        for (const KnownEvent *event = PROVIDERS[i].events; event->kind; event++) {
            if (event->id == record->id) {
                record->kind = event->kind;
                record->layout = event->layout;
                return;
            }
        }
    }
}

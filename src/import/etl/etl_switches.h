// Context switches, which come one to a record or packed in batches.
#pragma once

#include "import/etl/etl_file.h"
#include "profile/profile.h"

#define ETL_UNKNOWN_TID UINT32_MAX

typedef struct {
    uint64_t time;
    uint32_t old_tid;
    uint32_t new_tid; // ETL_UNKNOWN_TID in a batch
    ThreadState old_state;
    bool old_has_ended;
} EtlSwitch;

typedef struct {
    const EtlFile *file;
    bool is_batch, is_done;
    uint64_t ticks;
    Cursor tids, rest; // `rest` fails if the record is too short
} EtlSwitches;

static inline bool etl_is_switch_batch(const EtlRecord *record) {
    return record->kind == ETL_KERNEL && record->id == HOOK_SWITCH_BATCH;
}

EtlSwitches etl_switches_of(const EtlFile *file, const EtlRecord *record);
bool etl_switches_next(EtlSwitches *switches, EtlSwitch *change);

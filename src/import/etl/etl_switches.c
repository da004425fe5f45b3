#include "import/etl/etl_switches.h"

enum {
    BATCH_THREADS = 16,
    KERNEL_STATE_TERMINATED = 4,
    KERNEL_STATE_DEFERRED_READY = 7,
    // A batch has one field for a wait reason or, above those, a state. Where they meet varies
    // with the version of Windows; the reasons after this one are rare, and are taken for states.
    LAST_COMMON_REASON = 37,
};

typedef enum {
    PACKET_IDLE_SHORT,
    PACKET_IDLE,
    PACKET_LITE,
    PACKET_FULL,
} PacketKind;

EtlSwitches etl_switches_of(const EtlFile *file, const EtlRecord *record) {
    EtlSwitches switches = {
        .file = file,
        .is_batch = record->id == HOOK_SWITCH_BATCH,
        .ticks = record->ticks,
        .rest = cursor_over(record->payload),
    };
    if (switches.is_batch) {
        switches.ticks = cursor_u64(&switches.rest);
        switches.tids = cursor_over(cursor_bytes(&switches.rest, 4 * BATCH_THREADS));
        cursor_skip(&switches.rest, BATCH_THREADS);
    }
    return switches;
}

static void read_single(Cursor *cursor, EtlSwitch *change) {
    change->new_tid = cursor_u32(cursor);
    change->old_tid = cursor_u32(cursor);
    cursor_skip(cursor, 6);
    uint8_t state = cursor_u8(cursor);
    bool is_ready = state < KERNEL_STATE_TERMINATED || state == KERNEL_STATE_DEFERRED_READY;
    change->old_state = is_ready ? STATE_READY : STATE_BLOCKED;
    change->old_has_ended = state == KERNEL_STATE_TERMINATED;
}

static void read_packet(EtlSwitches *switches, EtlSwitch *change) {
    uint32_t word = cursor_u16(&switches->rest);
    PacketKind kind = word & 3;
    if (kind != PACKET_IDLE_SHORT)
        word |= (uint32_t)cursor_u16(&switches->rest) << 16;
    switches->ticks += word >> (kind == PACKET_LITE ? 15 : 2);
    if (kind < PACKET_LITE)
        return;
    uint32_t details = kind == PACKET_FULL ? cursor_u32(&switches->rest) : word >> 2;
    uint32_t reason = details >> (kind == PACKET_FULL ? 4 : 7) & 0x3f;
    cursor_seek(&switches->tids, 4 * (details % BATCH_THREADS));
    change->old_tid = cursor_u32(&switches->tids);
    change->old_state = reason <= LAST_COMMON_REASON ? STATE_BLOCKED : STATE_READY;
}

bool etl_switches_next(EtlSwitches *switches, EtlSwitch *change) {
    if (switches->is_batch ? cursor_remaining(&switches->rest) == 0 : switches->is_done)
        return false;
    switches->is_done = true;
    *change = (EtlSwitch){.new_tid = ETL_UNKNOWN_TID};
    if (switches->is_batch)
        read_packet(switches, change);
    else
        read_single(&switches->rest, change);
    change->time = etl_time(switches->file, switches->ticks);
    return !switches->rest.failed;
}

// Stacks that the kernel caches and refers to by key. It writes a stack when it drops the key, so
// after all its uses, and then gives the key to another.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "import/etl/etl_record.h"

typedef struct {
    uint64_t time;
    const Bytes *frames;
} EtlKeyDefinition;

typedef VECTOR(EtlKeyDefinition) EtlKeyHistory;

// A zeroed set is empty.
typedef struct {
    Map histories[2]; // by key, for user and for kernel stacks
    Map stacks;       // of Bytes, by hash: most are defined again and again
    Arena storage;
} EtlKeys;

void etl_keys_deinit(EtlKeys *keys);

// These two give false when memory runs out.
MUST_CHECK bool etl_keys_define(EtlKeys *keys, const EtlRecord *record, uint64_t time);
MUST_CHECK bool etl_keys_finish(EtlKeys *keys);

// The frames that the key stood for at that time; none if it is not defined afterwards.
Bytes etl_keys_find(const EtlKeys *keys, uint64_t key, bool is_kernel, uint64_t time);

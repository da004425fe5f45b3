// Gives a profile's locations their frames, in two passes: names are quick, and debug info is not.
#pragma once

#include "base/thread.h"
#include "binary/binary.h"
#include "binary/debug_search.h"
#include "profile/profile.h"

typedef enum {
    DETAIL_NAMES, // from symbol tables
    DETAIL_LINES, // source lines and inlined calls, for locations that went through the first pass
    DETAIL_COUNT,
} Detail;

typedef struct Symboliser Symboliser;

// The profile must outlive it.
Error *symboliser_create(Profile *profile, Symboliser **symboliser);
void symboliser_destroy(Symboliser *symboliser);

// Says where a module's names come from. It retains the binary.
void symboliser_attach(Symboliser *symboliser, uint32_t module, Binary *binary);

// NULL if the module has none.
Binary *symboliser_binary(const Symboliser *symboliser, uint32_t module);

// Does a batch of the locations that lack this detail; false if there were none. Each detail may
// have a thread of its own. `lock`, unless NULL, guards the profile: the caller holds it, and it is
// released during the slow part.
bool symboliser_work(Symboliser *symboliser, Detail detail, Mutex *lock);

// Does all that is left, on this thread alone.
void symboliser_finish(Symboliser *symboliser);

// Improves a finished profile with the debug files in `directories`.
Error *symboliser_improve(Profile *profile, SymbolDirectories directories);

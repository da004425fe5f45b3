// The process that makes a background recording.
#pragma once

#include "record/linux/background/store.h"

// Returns once samples are being taken, and passes on the notes until then.
Error *daemon_start(const Store *store, const BackgroundEntry *entry, const RecordOptions *options,
                    const RecordObserver *observer);

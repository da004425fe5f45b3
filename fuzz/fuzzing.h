// What the fuzz targets share.
#pragma once

#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

File *fuzzing_file(const uint8_t *data, size_t size);

// If `recognise` accepts the bytes, takes them all the way from a file to a report.
int fuzzing_report(const uint8_t *data, size_t size, bool (*recognise)(const File *));

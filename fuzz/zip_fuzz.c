#include "fuzzing.h"
#include "import/zip/zip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzzing_report(data, size, zip_recognise);
}

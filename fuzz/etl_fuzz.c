#include "fuzzing.h"
#include "import/etl/etl_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzzing_report(data, size, etl_recognise);
}

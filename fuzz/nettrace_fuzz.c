#include "fuzzing.h"
#include "import/nettrace/nettrace_import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzzing_report(data, size, nettrace_recognise);
}

#include "binary/dotnet/portable_pdb.h"
#include "fuzzing.h"

enum {
    FIRST_METHOD = 0x06000001,
    METHODS_ASKED = 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    File *file = fuzzing_file(data, size);
    PortablePdb *pdb = portable_pdb_open(file);
    for (uint32_t i = 0; pdb && i < METHODS_ASKED; i++) {
        Buffer path = {0};
        portable_pdb_line(pdb, FIRST_METHOD + i, i % 2 ? INT32_MAX : 20, &path);
        buffer_deinit(&path);
    }
    portable_pdb_destroy(pdb);
    file_release(file);
    return 0;
}

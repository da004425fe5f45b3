#include "output/evp_export.h"

#include "profile/evp_writer.h"

Error *evp_export(FILE *stream, Profile *profile) {
    EvpWriter *writer;
    TRY(evp_writer_create(&writer));
    evp_writer_begin_segment(writer);
    evp_writer_take(writer, profile);
    if (!profile->truncated)
        evp_writer_end(writer);
    Buffer packed = {0};
    evp_append_header(&packed);
    Error *error = evp_writer_pack(writer, &packed);
    if (!error)
        fwrite(packed.data, 1, packed.size, stream);
    buffer_deinit(&packed);
    evp_writer_destroy(writer);
    return error;
}

#include "import/jit/jit_names.h"

#include "base/text.h"

// As in: uint64 [Tiers] Tiers::Mix(uint64,uint64)[OptimizedTier1]
static bool append_dotnet_method(const char *name, Buffer *out) {
    const char *colons = strstr(name, "::");
    const char *arguments = colons ? strchr(colons, '(') : NULL;
    const char *type = NULL;
    for (const char *at = name; arguments && (at = strstr(at, "] ")) && at < colons; at++)
        type = at + 2;
    if (!type)
        return false;
    buffer_append(out, type, (size_t)(colons - type));
    buffer_append_text(out, ".");
    buffer_append(out, colons + 2, (size_t)(arguments - colons - 2));
    return true;
}

const char *jit_name_merged(const char *name, Buffer *out, bool *is_osr) {
    out->size = 0;
    *is_osr = text_ends_with(name, "OSR]");
    if (text_starts_with(name, "JS:") && name[3] && strchr("~^+*", name[3]))
        buffer_printf(out, "JS:%s", name + 4);
    else if (!append_dotnet_method(name, out))
        buffer_append_text(out, name);
    return buffer_text(out);
}

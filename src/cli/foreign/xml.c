#include "cli/foreign/xml.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/foreign/names.h"

#include <expat.h>

typedef struct {
    const char *path;
    XML_Parser parser;
    Arena *arena;
    XmlElement *root, *open;
    size_t depth;
    Error *error;
} TreeBuilder;

static size_t current_line(const TreeBuilder *builder) {
    return (size_t)XML_GetCurrentLineNumber(builder->parser);
}

static Error *over_limit(const TreeBuilder *builder, const char *what, int limit) {
    return error_create("%s:%zu: more than %d %s", builder->path, current_line(builder), limit,
                        what);
}

static Error *copy_trimmed(TreeBuilder *builder, const char *text, const char **copy) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length > XML_LONGEST_TEXT)
        return over_limit(builder, "bytes in a name or a value", XML_LONGEST_TEXT);
    *copy = arena_copy_text(builder->arena, text, length);
    return *copy ? NULL : error_no_memory();
}

static Error *open_element(TreeBuilder *builder, const char *name, const char **attributes) {
    size_t count = 0;
    while (attributes[count])
        count++;
    if (count / 2 > XML_MOST_ATTRIBUTES)
        return over_limit(builder, "attributes in one element", XML_MOST_ATTRIBUTES);
    if (++builder->depth > XML_DEEPEST_NESTING)
        return over_limit(builder, "elements inside one another", XML_DEEPEST_NESTING);
    XmlElement *element = arena_allocate(builder->arena, sizeof *element);
    const char **copies = arena_allocate(builder->arena, (count + 1) * sizeof *copies);
    if (!element || !copies)
        return error_no_memory();

    XmlElement *parent = builder->open;
    *element = (XmlElement){.attributes = copies, .line = current_line(builder), .parent = parent};
    TRY(copy_trimmed(builder, name, &element->name));
    for (size_t i = 0; i < count; i++)
        TRY(copy_trimmed(builder, attributes[i], &copies[i]));
    copies[count] = NULL;
    if (parent) {
        *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
        parent->last_child = element;
    } else {
        builder->root = element;
    }
    builder->open = element;
    return NULL;
}

static void stop_on(TreeBuilder *builder, Error *error) {
    builder->error = error_first(builder->error, error);
    if (builder->error)
        XML_StopParser(builder->parser, XML_FALSE);
}

static void XMLCALL on_start(void *context, const char *name, const char **attributes) {
    stop_on(context, open_element(context, name, attributes));
}

static void XMLCALL on_end(void *context, const char *name) {
    (void)name;
    TreeBuilder *builder = context;
    if (builder->error) // expat still ends the empty element that stopped it
        return;
    XmlElement *closed = builder->open;
    builder->open = closed->parent;
    builder->depth--;
    if (closed->parent)
        closed->parent->descendant_count += closed->descendant_count + 1;
}

static void XMLCALL on_doctype(void *context, const char *name, const char *system_id,
                               const char *public_id, int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    TreeBuilder *builder = context;
    stop_on(builder, error_create("%s:%zu: a DOCTYPE is not accepted, because its entities could "
                                  "grow without limit; remove it",
                                  builder->path, current_line(builder)));
}

// Editors and PowerShell change a file's encoding and leave its declaration as it was.
static const char *detect_encoding(Buffer *contents) {
    const char *text = buffer_text(contents);
    if (contents->size >= 2 && (text[0] == '\0' || text_starts_with(text, "\xfe\xff")))
        return "UTF-16BE";
    if (contents->size >= 2 && (text[1] == '\0' || text_starts_with(text, "\xff\xfe")))
        return "UTF-16LE";
    while (*text)
        if (text_next_character(&text) == TEXT_INVALID)
            return "ISO-8859-1";
    return "UTF-8";
}

static Error *parse(TreeBuilder *builder, Buffer *contents) {
    builder->parser = XML_ParserCreate(detect_encoding(contents));
    if (!builder->parser)
        return error_no_memory();
    XML_SetUserData(builder->parser, builder);
    XML_SetElementHandler(builder->parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(builder->parser, on_doctype);
    enum XML_Status status =
        XML_Parse(builder->parser, buffer_text(contents), (int)contents->size, XML_TRUE);
    if (status != XML_STATUS_OK && !builder->error) {
        enum XML_Error code = XML_GetErrorCode(builder->parser);
        builder->error = error_create(
            "%s:%zu: this is not valid XML: %s", builder->path, current_line(builder),
            code == XML_ERROR_NO_ELEMENTS ? "it ends too early" : XML_ErrorString(code));
    }
    XML_ParserFree(builder->parser);
    return builder->error;
}

static Error *read_contents(const char *path, Buffer *contents) {
    File *file;
    TRY(file_open(path, &file));
    Error *error = NULL;
    uint64_t size = file_identity(file).size;
    if (size > XML_LARGEST_FILE)
        error =
            error_create("%s: it is larger than the limit of %d MiB", path, XML_LARGEST_FILE >> 20);
    else if (!file_append_to(file, 0, size, contents))
        error = contents->failed ? error_no_memory() : error_create("cannot read %s", path);
    file_release(file);
    return error;
}

Error *xml_read(const char *path, Arena *arena, const XmlElement **root) {
    Buffer contents = {0};
    TreeBuilder builder = {.path = path, .arena = arena};
    Error *error = read_contents(path, &contents);
    if (!error)
        error = parse(&builder, &contents);
    buffer_deinit(&contents);
    *root = builder.root;
    return error;
}

const char *xml_attribute(const XmlElement *element, const char *name) {
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (names_equal(pair[0], name))
            return *pair[1] ? pair[1] : NULL;
    return NULL;
}

#include "binary/demangle_guard.h"

#include "base/vector.h"

#include <libiberty/demangle.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    HARMLESS_REFERENCES = 16, // each can at most double the tree
    LARGEST_TREE = 1 << 17,
};

typedef struct demangle_component Component;

static bool may_be_slow(const char *mangled) {
    size_t references = 0;
    for (const char *at = mangled; *at; at++)
        references += *at == '_';
    return references > HARMLESS_REFERENCES &&
           (strstr(mangled, "Dp") || strstr(mangled, "sp") || strstr(mangled, "sZ"));
}

static void find_children(const Component *parent, const Component *children[2]) {
    switch (parent->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        break;
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        children[0] = parent->u.s_unary_num.sub;
        break;
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        children[0] = parent->u.s_extended_operator.name;
        break;
    case DEMANGLE_COMPONENT_CTOR:
        children[0] = parent->u.s_ctor.name;
        break;
    case DEMANGLE_COMPONENT_DTOR:
        children[0] = parent->u.s_dtor.name;
        break;
    default:
        children[0] = parent->u.s_binary.left;
        children[1] = parent->u.s_binary.right;
    }
}

// Later releases of libiberty add kinds of leaf, whose members are not components. All real ones
// lie in one array, which has two for each character of the name.
static bool is_component(const Component *child, const void *array, size_t name_length) {
    uintptr_t offset = (uintptr_t)child - (uintptr_t)array;
    return offset % sizeof *child == 0 && offset / sizeof *child < 2 * name_length;
}

static bool tree_is_small(const Component *root, const void *array, size_t name_length) {
    VECTOR(const Component *) pending = {0};
    bool small = VECTOR_PUSH(&pending, root);
    for (size_t visited = 0; small && pending.count > 0; visited++) {
        const Component *children[2] = {0};
        find_children(pending.items[--pending.count], children);
        small = visited < LARGEST_TREE;
        for (size_t i = 0; i < 2 && small; i++)
            if (is_component(children[i], array, name_length))
                small = VECTOR_PUSH(&pending, children[i]);
    }
    free(pending.items);
    return small;
}

bool demangle_guard_allows(const char *mangled, int options) {
    if (!may_be_slow(mangled))
        return true;
    void *array = NULL;
    const Component *root = cplus_demangle_v3_components(mangled, options, &array);
    bool small = root && tree_is_small(root, array, strlen(mangled));
    free(array);
    return small;
}

#include "record/linux/containers/runtime_state.h"

#include "base/text.h"

#include <glob.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>

enum {
    LARGEST_STATE_FILE = 16 << 20,
    SHORT_ID_LENGTH = 12,
    FULL_ID_LENGTH = 64
};

#define KEEP(field, text) keep(field, sizeof(field), text)

static void keep(char *field, size_t size, const char *text) {
    if (text && !*field)
        snprintf(field, size, "%.*s", (int)size - 1, text);
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static json_t *load(const char *path) {
    File *file = root_open_file(NULL, path);
    Buffer text = {0};
    json_t *document = NULL;
    if (file && file_identity(file).size <= LARGEST_STATE_FILE &&
        file_append_to(file, 0, file_identity(file).size, &text))
        document = json_loadb((const char *)text.data, text.size, 0, NULL);
    buffer_deinit(&text);
    file_release(file);
    return document;
}

// Many pods have a container of the same name, so the pod's is part of it.
static void read_labels(ContainerState *state, const json_t *labels) {
    static const char *const KEYS[][4] = {
        {"io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-name",
         "io.kubernetes.cri.container-name", "io.kubernetes.cri.image-name"},
        {"io.kubernetes.pod.namespace", "io.kubernetes.pod.name", "io.kubernetes.container.name",
         "io.kubernetes.cri-o.ImageName"},
    };
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        const char *space = text_of(labels, KEYS[i][0]);
        const char *pod = text_of(labels, KEYS[i][1]);
        const char *name = text_of(labels, KEYS[i][2]);
        if (!pod)
            continue;
        snprintf(state->pod, sizeof state->pod, "%s/%s", space ? space : "default", pod);
        snprintf(state->name, sizeof state->name, "%s/%s", pod, name ? name : "POD");
        KEEP(state->image, text_of(labels, KEYS[i][3]));
    }
    KEEP(state->name, text_of(labels, "nerdctl/name"));
}

static void read_bundle(ContainerState *state, const json_t *document) {
    read_labels(state, json_object_get(document, "annotations"));
}

static void read_docker(ContainerState *state, const json_t *document) {
    const json_t *settings = json_object_get(document, "Config");
    const char *name = text_of(document, "Name");
    read_labels(state, json_object_get(settings, "Labels"));
    KEEP(state->name, name ? name + (*name == '/') : NULL);
    KEEP(state->image, text_of(settings, "Image"));
}

static void read_storage_list(ContainerState *state, const json_t *document) {
    for (size_t i = 0; i < json_array_size(document); i++) {
        const json_t *entry = json_array_get(document, i);
        const char *id = text_of(entry, "id");
        if (!id || strcmp(id, state->key.id) != 0)
            continue;
        KEEP(state->name, json_string_value(json_array_get(json_object_get(entry, "names"), 0)));
        json_t *metadata =
            json_loads(text_of(entry, "metadata") ? text_of(entry, "metadata") : "", 0, NULL);
        KEEP(state->image, text_of(metadata, "image-name"));
        json_decref(metadata);
    }
}

typedef struct {
    const char *runtime;
    const char *before_id, *after_id; // patterns; with no second, the id is not in the path
    void (*read)(ContainerState *state, const json_t *document);
} Place;

static void look_in(ContainerState *state, const char *root, const Place *place) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s%s%s%s", root, place->before_id,
             place->after_id ? state->key.id : "", place->after_id ? place->after_id : "");
    glob_t found = {0};
    if (!*state->name && glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && !*state->name; i++) {
            json_t *document = load(found.gl_pathv[i]);
            place->read(state, document);
            json_decref(document);
        }
        if (*state->name && !state->key.runtime)
            state->key.runtime = place->runtime;
    }
    globfree(&found);
}

static void look_in_moved_docker_root(ContainerState *state, const char *root) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/etc/docker/daemon.json", root);
    json_t *settings = *state->name ? NULL : load(path);
    if (text_of(settings, "data-root")) {
        snprintf(path, sizeof path, "%s/containers/", text_of(settings, "data-root"));
        look_in(state, root, &(Place){"docker", path, "/config.v2.json", read_docker});
    }
    json_decref(settings);
}

void runtime_state_read(ContainerState *state, const ContainerKey *key, const char *root) {
    static const Place PLACES[] = {
        {"docker", "/var/{lib/docker,snap/docker/common/var-lib-docker}/containers/",
         "/config.v2.json", read_docker},
        {"containerd", "/run/{,k3s/}containerd/io.containerd.runtime.v2.task/*/", "/config.json",
         read_bundle},
        {"cri-o", "/{run,var/lib}/containers/storage/*-containers/", "/userdata/config.json",
         read_bundle},
        {"podman", "/var/lib/containers/storage/*-containers/{,volatile-}containers.json", NULL,
         read_storage_list},
        {"podman",
         "/home/*/.local/share/containers/storage/*-containers/{,volatile-}containers.json", NULL,
         read_storage_list},
        {"docker", "/home/*/.local/share/docker/containers/", "/config.v2.json", read_docker},
    };
    *state = (ContainerState){.key = *key};
    if (strspn(key->id, "0123456789abcdef") != FULL_ID_LENGTH) {
        KEEP(state->name, key->id);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(PLACES); i++)
        look_in(state, root, &PLACES[i]);
    look_in_moved_docker_root(state, root);
    keep(state->name, SHORT_ID_LENGTH + 1, key->id);
}

ContainerInfo runtime_state_info(const ContainerState *state) {
    return (ContainerInfo){state->name, state->key.id, state->key.runtime, state->image,
                           state->pod};
}

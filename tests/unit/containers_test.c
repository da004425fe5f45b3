// Recognising containers from cgroup paths, and naming them from their runtimes' files.
#include "record/linux/containers/runtime_state.h"

#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void paths_of_each_runtime(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"0::/system.slice/docker-" ID ".scope", "docker", ID},
        {"3:cpu,cpuacct:/docker/" ID "\n0::/", "docker", ID},
        {"0::/machine.slice/libpod-" ID ".scope/container", "podman", ID},
        {"0::/libpod_parent/libpod-" ID " (deleted)", "podman", ID},
        {"0::/kubepods.slice/kubepods-pod1_2.slice/cri-containerd-" ID ".scope", "containerd", ID},
        {"0::/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:" ID, "containerd",
         ID},
        {"0::/kubepods.slice/kubepods-pod1.slice/crio-" ID ".scope", "cri-o", ID},
        {"1:name=systemd:/\n2:memory:/kubepods/burstable/pod1-2/" ID, NULL, ID},
        {"0::/lxc.payload.db/system.slice/cron.service", "lxc", "db"},
        {"4:pids:/lxc/db/init.scope", "lxc", "db"},
        {"0::/lxc.payload.outer/system.slice/docker-" ID ".scope", "docker", ID},
        {"0::/system.slice/crun-job.scope", "crun", "job"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ContainerKey key;
        assert_true(cgroup_listing_recognise(CASES[i][0], &key));
        assert_string_equal(key.runtime ? key.runtime : "", CASES[i][1] ? CASES[i][1] : "");
        assert_string_equal(key.id, CASES[i][2]);
    }
}

static void paths_of_the_host(void **state) {
    (void)state;
    static const char *const CASES[] = {
        "",
        "0::/",
        "0::/system.slice/docker.service",
        "0::/lxc.monitor.db",
        "0::/lxc/",
        ("0::/machine.slice/libpod-conmon-" ID ".scope"),
        ("0::/kubepods.slice/crio-conmon-" ID ".scope"),
        ("0::/docker/0" ID),
    };
    ContainerKey key;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_false(cgroup_listing_recognise(CASES[i], &key));
}

static void write_file(const char *root, const char *name, const char *contents) {
    char path[512];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(contents, file);
    fclose(file);
}

static void names_from_state_files(void **state) {
    (void)state;
    static const struct {
        const char *root, *file, *contents, *name, *image, *pod;
    } CASES[] = {
        {"docker", "/var/lib/docker/containers/" ID "/config.v2.json",
         "{\"Name\": \"/web\", \"Config\": {\"Image\": \"nginx\"}}", "web", "nginx", ""},
        {"containerd", "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" ID "/config.json",
         "{\"annotations\": {\"io.kubernetes.cri.sandbox-name\": \"api-7\", "
         "\"io.kubernetes.cri.sandbox-namespace\": \"shop\", "
         "\"io.kubernetes.cri.container-name\": \"app\", \"io.kubernetes.cri.image-name\": "
         "\"api:2\"}}",
         "api-7/app", "api:2", "shop/api-7"},
        {"crio", "/run/containers/storage/overlay-containers/" ID "/userdata/config.json",
         "{\"annotations\": {\"io.kubernetes.pod.name\": \"db-0\", "
         "\"io.kubernetes.pod.namespace\": \"shop\", "
         "\"io.kubernetes.container.name\": \"pg\", \"io.kubernetes.cri-o.ImageName\": \"pg:16\"}}",
         "db-0/pg", "pg:16", "shop/db-0"},
        {"rootless", "/home/u/.local/share/containers/storage/overlay-containers/containers.json",
         "[{\"id\": \"x\", \"names\": [\"other\"]}, {\"id\": \"" ID
         "\", \"names\": [\"mine\"], \"metadata\": \"{\\\"image-name\\\": \\\"img\\\"}\"}]",
         "mine", "img", ""},
        {"damaged", "/var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\": 7, ",
         "0123456789ab", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        write_file(CASES[i].root, CASES[i].file, CASES[i].contents);
        ContainerState found;
        runtime_state_read(&found, &(ContainerKey){.id = ID}, CASES[i].root);
        assert_string_equal(found.name, CASES[i].name);
        assert_string_equal(found.image, CASES[i].image);
        assert_string_equal(found.pod, CASES[i].pod);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_of_each_runtime),
        cmocka_unit_test(paths_of_the_host),
        cmocka_unit_test(names_from_state_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

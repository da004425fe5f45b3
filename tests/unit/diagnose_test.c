// From the files of a made-up machine to the cause and the remedy.
#include <errno.h>

#include "diagnose/linux/causes.h"
#include "scratch.h"
#include "testing.h"

#define RELEASE "/proc/sys/kernel/osrelease"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define CLOCKS "/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define STATUS "/proc/self/status"
#define FILTERED "Name:\tsh\nCapEff:\t00000000a80425fb\nSeccomp:\t2\nSeccomp_filters:\t1\n"
#define PRIVILEGED "CapEff:\t000001ffffffffff\nSeccomp:\t0\n"

// Paths and contents alternate.
#define MACHINE(...) observe((const char *const[]){__VA_ARGS__, NULL})

static Machine observe(const char *const *files) {
    char root[] = "machine-XXXXXX";
    REQUIRE(mkdtemp(root));
    for (; *files; files += 2) {
        char path[256];
        snprintf(path, sizeof path, "%s%s", root, files[0]);
        scratch_write(path, files[1]);
    }
    Machine machine;
    machine_observe(&machine, root);
    return machine;
}

static void assert_says(Machine machine, Refusal refusal, int code, const char *cause,
                        const char *remedy) {
    Diagnosis diagnosis = diagnose(&machine, refusal, code);
    assert_contains(buffer_text(&diagnosis.cause), cause);
    assert_contains(buffer_text(&diagnosis.remedy), remedy);
    diagnosis_deinit(&diagnosis);
}

TEST(each_hypervisor_has_its_own_way_to_a_pmu) {
    assert_says(MACHINE(RELEASE, "5.15.153.1-microsoft-standard-WSL2\n", CLOCKS, "hyperv_tsc\n"),
                REFUSED_COUNTER, ENOENT, "WSL2", ".wslconfig");
    assert_says(MACHINE(CLOCKS, "tsc hyperv_clocksource_tsc_page\n"), REFUSED_COUNTER, ENOENT,
                "Hyper-V", "Set-VMProcessor");
    assert_says(MACHINE(RELEASE, "6.6.31-linuxkit\n", CLOCKS, "kvm-clock\n"), REFUSED_COUNTER,
                ENOENT, "Docker Desktop", "Linux host");
    assert_says(MACHINE(CLOCKS, "kvm-clock tsc\n"), REFUSED_COUNTER, EOPNOTSUPP, "KVM", "pmu=on");
    assert_says(MACHINE(CLOCKS, "tsc\n"), REFUSED_COUNTER, ENOENT, "no PMU", "dmesg");
}

TEST(a_machine_with_a_pmu_lacks_only_the_event) {
    assert_says(MACHINE(CLOCKS, "kvm-clock\n", "/sys/bus/event_source/devices/cpu_core/type", "4"),
                REFUSED_COUNTER, ENOENT, "does not have that event", "choose another");
}

TEST(each_runtime_has_its_own_way_past_seccomp) {
    assert_says(MACHINE("/.dockerenv", "", STATUS, FILTERED, PARANOID, "2\n"), REFUSED_PERF, EPERM,
                "container's seccomp", "docker run --cap-add PERFMON");
    assert_says(MACHINE("/run/.containerenv", "", STATUS, FILTERED), REFUSED_PERF, ENOSYS,
                "container's seccomp", "podman run --cap-add SYS_ADMIN");
    assert_says(MACHINE("/proc/self/cgroup", "0::/kubepods/pod1\n", STATUS, FILTERED), REFUSED_PERF,
                EPERM, "container's seccomp", "securityContext");
    assert_says(MACHINE("/proc/2/comm", "kthreadd\n", STATUS, FILTERED), REFUSED_PERF, EPERM,
                "seccomp filter on this process", "SystemCallFilter");
}

TEST(paranoia_is_lowered_no_further_than_needed) {
    Machine machine = MACHINE(PARANOID, "3\n");
    assert_says(machine, REFUSED_PERF, EACCES, "paranoid is 3", "paranoid=2");
    assert_says(machine, REFUSED_KERNEL, EACCES, "paranoid is 3", "paranoid=1");
    assert_says(machine, REFUSED_CPU_WIDE, EACCES, "paranoid is 3", "paranoid=0");
    assert_says(MACHINE(PARANOID, "2\n"), REFUSED_PERF, EACCES, "security module", "dmesg");
}

TEST(capabilities_count_only_outside_a_user_namespace) {
    assert_says(
        MACHINE(PARANOID, "3\n", STATUS, PRIVILEGED, "/proc/self/uid_map", "0 0 4294967295"),
        REFUSED_PERF, EACCES, "security module", "dmesg");
    assert_says(MACHINE(PARANOID, "3\n", STATUS, PRIVILEGED, "/proc/self/uid_map", "0 1000 1\n"),
                REFUSED_PERF, EACCES, "paranoid is 3", "paranoid=2");
}

TEST(vtune_and_the_watchdog_are_named) {
    Machine machine = MACHINE("/proc/modules", "sep5 1 0\npaxos 1 0\next4 1 0\npax 1 0\n",
                              "/proc/sys/kernel/nmi_watchdog", "1\n");
    assert_says(machine, REFUSED_SAMPLES, 0, "(sep5 pax)", "rmmod-sep");
    assert_says(machine, REFUSED_COUNTER, EBUSY, "NMI watchdog", "nmi_watchdog=0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hypervisor_has_its_own_way_to_a_pmu),
        cmocka_unit_test(a_machine_with_a_pmu_lacks_only_the_event),
        cmocka_unit_test(each_runtime_has_its_own_way_past_seccomp),
        cmocka_unit_test(paranoia_is_lowered_no_further_than_needed),
        cmocka_unit_test(capabilities_count_only_outside_a_user_namespace),
        cmocka_unit_test(vtune_and_the_watchdog_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

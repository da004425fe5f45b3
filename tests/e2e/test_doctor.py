"""everprof doctor."""

import errno
import json

import pytest

from support import AS_USER, wait_until


def checkup(everprof, **options):
    found = json.loads(everprof.run("doctor", "--json", **options).stdout)
    found["engines"] = {engine["name"]: engine for engine in found["engines"]}
    found["facts"] = {fact["topic"]: fact for fact in found["facts"]}
    return found


@pytest.mark.parametrize("user", [[], AS_USER], ids=["as-is", "ordinary-user"])
def test_it_agrees_with_record(everprof, user):
    found = checkup(everprof, under=user)
    assert found["engine"] == everprof.record("true", under=user).info()["engine"]
    assert found["engines"]["ptrace"]["works"] and found["engines"]["ptrace"]["samples"] > 0
    assert {
        "hypervisor",
        "pmu",
        "container",
        "seccomp",
        "capabilities",
        "perf_event_paranoid",
        "kptr_restrict",
        "locked_memory",
        "nmi_watchdog",
        "vtune_modules",
    } <= set(found["facts"])
    with open("/proc/sys/kernel/perf_event_paranoid") as level:
        assert found["facts"]["perf_event_paranoid"]["observed"] == level.read().strip()


def test_it_keeps_observation_inference_and_remedy_apart(everprof, programs):
    found = checkup(everprof, under=[programs("refuse.c"), "perf", errno.EPERM])
    clock = found["engines"]["clock"]
    assert found["engine"] == "ptrace" and not clock["works"]
    assert "EPERM" in clock["observed"] and "seccomp" not in clock["observed"]
    assert "seccomp" in clock["inferred"] and "--cap-add" in clock["remedy"]


def test_it_fails_when_nothing_works(everprof, programs):
    done = everprof.run(
        "doctor", status=1, under=[programs("refuse.c"), "perf+ptrace", errno.EPERM]
    )
    assert done.stdout.count("does not work") == 3 and "No engine works" in done.stdout


def test_it_names_who_holds_perf_events(everprof):
    holder = everprof.start("record", "-o", "held.evp", "sleep", 60)
    wait_until((everprof.work / "held.evp").exists, "the holder")
    commands = {one["pid"]: one["command"] for one in checkup(everprof)["holders"]}
    assert commands[holder.pid].endswith("record -o held.evp sleep 60")


@pytest.mark.parametrize(
    "spelling", ["0x800700aa", "800700AA", "2147942570", "-2147024726", "ERROR_BUSY"]
)
def test_it_explains_a_code(everprof, spelling):
    assert "ERROR_BUSY" in everprof.run("doctor", spelling).stdout
    assert json.loads(everprof.run("doctor", spelling, "--json").stdout)["codes"][0]["remedy"]


def test_it_says_when_it_does_not_know_a_code(everprof):
    assert "0x12345678" in everprof.run("doctor", "0x12345678", status=1).stderr

"""--off-cpu and --interrupts."""

import subprocess

import pytest

from support import AS_USER, check_waits, needs_root, wait_until


@needs_root
def test_states_add_up_to_wall_time_on_the_right_stacks(everprof, programs):
    done = everprof.run("record", "--off-cpu", programs("waits.c"), 500)
    profile = everprof.profile()
    check_waits(profile, done.stdout)
    early = profile.report("--thread", "locker", "--from", 0.2, "--to", 0.3)
    assert early["total_ms"] == pytest.approx(100)


@needs_root
def test_wakeups_from_outside_are_seen_or_said_to_be_missing(everprof):
    script = "import time; [time.sleep(0.002) for _ in range(100)]"
    profile = everprof.record("--off-cpu", "/usr/bin/python3", "-c", script)
    states = profile.rows("state", "--focus", "nanosleep")
    assert states["blocked"]["total"] >= 95
    seen = states.get("ready", {}).get("total", 0)
    assert seen >= 70 or "off_cpu_wakeups_missing" in profile.notes()


@pytest.mark.parametrize("engine", ["clock", "ptrace"])
def test_without_privileges(everprof, programs, engine):
    done = everprof.run(
        "record",
        "--off-cpu",
        "--interrupts",
        "--engine",
        engine,
        programs("waits.c"),
        400,
        under=AS_USER,
    )
    profile = everprof.profile()
    lived = {name: float(time) for name, time in map(str.split, done.stdout.splitlines())}
    for name in ("sleeper", "locker"):
        blocked = profile.rows("state", "--thread", name, "--focus", f"^{name}$")["blocked"]
        assert blocked["total_ms"] == pytest.approx(lived[name], rel=0.1)
    notes = profile.notes()
    assert "no_interrupts" in notes and any(code.startswith("off_cpu") for code in notes)
    if engine == "clock":
        assert profile.rows("state", "--thread", "rival")["ready"]["total_ms"] > 200


@pytest.mark.parametrize("user", [[], AS_USER], ids=["as-is", "ordinary-user"])
def test_a_thread_that_was_blocked_all_along(everprof, programs, user):
    target = everprof.spawn(
        *user, programs("shapes.c"), "server", 1, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    target.stdout.readline()
    profile = everprof.record("--off-cpu", "-p", target.pid, "-d", 0.5, under=user)
    blocked = profile.rows("state", "--focus", "^early_worker$")["blocked"]
    assert blocked["total_ms"] == pytest.approx(profile.info()["duration_ms"], rel=0.1)


@needs_root
def test_interrupts_are_counted_apart_from_samples(everprof, programs):
    everprof.run("record", "--interrupts", "--engine", "clock", programs("split.c"), 500)
    report = everprof.profile().report()
    assert report["samples"] == everprof.profile().info()["samples"] == pytest.approx(500, rel=0.2)
    timer = max(
        (one for one in report["interrupts"] if one["kind"] == "irq"), key=lambda one: one["count"]
    )
    assert timer["count"] >= 0.9 * report["samples"] and 0 < timer["total_ms"] < 250
    assert any(one["kind"] == "softirq" for one in report["interrupts"])
    assert f"irq {timer['name']}" in everprof.run("report").stdout


def test_a_killed_recorder_keeps_a_wait_that_has_not_ended(everprof):
    def blocked_ms():
        return everprof.profile().rows("state").get("blocked", {}).get("total_ms", 0)

    everprof.start("record", "--off-cpu", "sleep", 600)
    wait_until((everprof.work / "everprof.evp").exists, "the recorder")
    wait_until(lambda: blocked_ms() > 400, "the wait to be written")
    assert everprof.profile().info()["truncated"]

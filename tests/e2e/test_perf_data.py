"""Reading perf.data: other people's files, generated ones, and what perf records here."""

import ctypes
import json
import os
import re
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from evp_file import ZSTD
from perf_file import BRANCHES, KERNEL, PerfFile
from support import TESTS, sh

TRACES = TESTS.parent.parent / "shared" / "traces" / "perf"
EXPECTED_PATH = TRACES / "expected.json"
EXPECTED = json.loads(EXPECTED_PATH.read_text()) if EXPECTED_PATH.exists() else {}


def stored(everprof, contents):
    (everprof.work / "perf.data").write_bytes(contents)
    return everprof.profile("perf.data")


def small_file(order="<"):
    file = PerfFile(order)
    file.name(0, 7, "before")
    file.map(0, 7, 0x1000, 0x1000, "/no/such/first")
    file.sample(300, 7, 0x1030)  # the buffer of one CPU comes before that of another
    file.end_round()
    file.sample(100, 7, 0x1010, 0x1021)
    file.name(200, 7, "after", by_exec=True)
    file.map(210, 7, 0x1000, 0x1000, "/no/such/second")
    file.end_round()
    return file


@pytest.mark.parametrize(
    "name",
    EXPECTED or [pytest.param(None, marks=pytest.mark.skip(reason=f"{TRACES} is not there"))],
)
def test_real_files_give_what_perf_gives(everprof, name):
    expected = EXPECTED[name]
    profile = everprof.profile(TRACES / name)
    info = profile.info()
    assert (info["format"], info["truncated"]) == ("perf", False)
    assert info["samples"] == expected["samples"]
    assert info["records"] >= sum(expected["records"].values())
    assert info["lost"] == expected["records"].get("LOST_SAMPLES", 0)
    assert "unknown_records" not in profile.notes()

    rows = profile.report("--by", "event,pid,thread")["rows"]
    samples, periods, commands = Counter(), Counter(), Counter()
    for row in rows:
        samples[row["event"]] += row["self"]
        periods[row["event"]] += row["self_events"] or round(row["self_ms"] * 1e6)
        commands[row["thread"]] += row["self"]
    assert samples == expected["samples_per_event"]
    assert periods == expected["period_sum_per_event"]
    assert commands == expected["samples_per_command"]
    assert len({row["pid"] for row in rows}) == expected["distinct_pids"]


@pytest.mark.skipif(not EXPECTED, reason=f"{TRACES} is not there")
def test_a_report_shows_the_event_that_was_listed_first(everprof):
    assert everprof.profile(TRACES / "pipe-group-6.8.data").report()["samples"] == 11


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", [PerfFile.as_file, PerfFile.as_pipe])
def test_records_are_put_in_time_order_in_either_byte_order(everprof, order, form):
    profile = stored(everprof, form(small_file(order)))
    stacks = profile.stacks()
    assert stacks.pop(("before", "first+0x20", "first+0x10")) == 1
    assert [(stack[0], stack[-1]) for stack in stacks] == [("after", "second+0x30")]
    assert profile.info()["records"] == 8 + (form is PerfFile.as_pipe)
    assert profile.rows("event")["cpu-clock"]["self_ms"] == 2


def test_standard_input_may_be_a_pipe(everprof):
    stored(everprof, small_file().as_pipe())
    feeder = everprof.spawn("cat", "perf.data", stdout=subprocess.PIPE)
    done = everprof.run("info", "-", "--json", stdin=feeder.stdout)
    feeder.stdout.close()
    assert json.loads(done.stdout)["samples"] == 2


def test_an_unfinished_or_cut_file_gives_what_it_holds(everprof):
    profile = stored(everprof, small_file().as_file(finished=False))
    assert (profile.info()["samples"], profile.info()["truncated"]) == (2, True)

    file = small_file()
    offset = len(file.as_file())
    file.sample(400, 7, 0x1040)
    profile = stored(everprof, file.as_file()[:-9])
    assert (profile.info()["samples"], profile.info()["truncated"]) == (2, True)
    assert f"offset {offset}:" in profile.notes()["truncated"]

    stored(everprof, file.as_file()[:60])
    assert "damaged" in everprof.run("info", "perf.data", status=1).stderr


def test_what_is_unknown_is_counted_and_skipped(everprof):
    file = small_file()
    file.add(60, body=bytes(24))
    file.add(71, body=struct.pack("<Q", 24))
    file.data += b"\xff" * 24  # a hardware trace follows its record
    file.add(9, 2, bytes(16))
    file.sample(400, 7, 0x1040, rest=bytes(32))
    profile = stored(everprof, file.as_file())
    assert (profile.info()["samples"], profile.info()["truncated"]) == (3, False)
    for code in ("unknown_records", "hardware_trace", "malformed_records"):
        assert profile.notes()[code].startswith("1 ")


def test_a_loss_that_perf_reports_twice_counts_once(everprof):
    file = small_file()
    file.add(2, body=struct.pack("<QQ", 0, 40), time=310)
    file.add(13, body=struct.pack("<Q", 2), time=320)
    file.add(13, body=struct.pack("<Q", 45), time=0)
    assert stored(everprof, file.as_file()).info()["lost"] == 47


def test_a_file_without_samples_says_why(everprof):
    file = PerfFile()
    file.name(0, 7, "idle")
    assert "cpu-clock was on" in stored(everprof, file.as_file()).notes()["no_samples"]


def test_the_processors_call_stack_gives_the_callers(everprof):
    file = PerfFile(fields=BRANCHES, branch_format=1 << 11)
    file.map(0, 7, 0x1000, 0x1000, "/no/such/code")
    file.sample(100, 7, 0x1010, 0x1999, rest=struct.pack("<7Q", 2, 0x1020, 0, 0, 0x1030, 0, 0))
    (stack,) = stored(everprof, file.as_file()).stacks()
    assert stack[-3:] == ("code+0x30", "code+0x20", "code+0x10")


def test_a_compression_bomb_is_refused(everprof):
    contents = PerfFile().record(68) * 2**21
    room = ctypes.create_string_buffer(60000)
    size = ZSTD.ZSTD_compress(room, len(room), contents, len(contents), 3)
    file = PerfFile()
    for _ in range(1000):
        file.add(81, body=room.raw[:size])
    assert "expand more" in stored(everprof, file.as_file()).notes()["truncated"]


def test_a_path_in_the_file_never_opens_a_fifo(everprof, work):
    os.mkfifo(work / "fifo")
    file = PerfFile()
    file.map(0, 7, 0x1000, 0x1000, work / "fifo", build_id="ab" * 20)
    file.sample(100, 7, 0x1010)
    assert stored(everprof, file.as_file()).rows()["fifo+0x10"]["self"] == 1


def test_the_kernel_is_named_only_if_it_is_the_running_one(everprof):
    listed = Path("/proc/kallsyms").read_text()
    address = {
        name: int(re.search(rf"^(\w+) . {name}$", listed, re.M)[1], 16)
        for name in ("_stext", "schedule")
    }
    notes = Path("/sys/kernel/notes").read_bytes()
    found = re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes, re.S)
    if not address["_stext"] or not found:
        pytest.skip("the kernel's addresses or its build id are hidden")
    for build_id, is_named in ((found[1].hex(), True), ("ab" * 20, False)):
        start = 0xFFFF800000000000  # not where it is now
        file = PerfFile()
        file.map(0, 2**32 - 1, start, 1 << 28, "[kernel.kallsyms]_stext", start, build_id, KERNEL)
        file.sample(100, 7, start + address["schedule"] - address["_stext"] + 4, mode=KERNEL)
        profile = stored(everprof, file.as_file())
        assert ("schedule" in profile.rows()) == is_named
        assert ("unnamed_kernel" in profile.notes()) != is_named


@pytest.fixture
def perf_record(everprof, programs, work):
    """Records a copy of the split program in the working directory."""

    def record(*options):
        shutil.copy(programs("split.c"), work)
        if not shutil.which("perf"):
            pytest.skip("perf is not installed")
        done = subprocess.run(
            [
                "perf",
                "record",
                "--no-buildid-cache",
                "--no-bpf-event",
                "-F",
                "999",
                "-o",
                "perf.data",
                *options,
                "--",
                "./split",
                "150",
            ],
            cwd=work,
            env=everprof.env,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            pytest.skip(f"perf cannot record here: {done.stderr[:200]}")
        return everprof.profile("perf.data")

    return record


@pytest.mark.parametrize("options", [(), ("-z",), ("--no-buildid",)])
def test_stack_copies_are_unwound(perf_record, options):
    profile = perf_record("-e", "cpu-clock:u", "--call-graph", "dwarf", *options)
    assert profile.chain_share("main", "work", "heavy") == 1
    assert all(stack[1] == "_start" for stack in profile.stacks() if "heavy" in stack)
    assert any(
        row["file"].endswith("burn.h")
        for row in profile.report("--by", "line")["rows"]
        if row["file"]
    )


def test_counters_read_by_a_leader_agree_with_perf(perf_record, work):
    profile = perf_record("-e", "{cpu-clock:u,page-faults:u}:S", "-g")
    lines = sh("perf", "script", "-i", work / "perf.data", "-G", "-F", "event,period").splitlines()
    theirs = [int(line.split()[0]) for line in lines if "page-faults" in line]
    rows = profile.rows("event")
    assert sum(row["self"] for row in rows.values()) == len(lines)
    assert sum(row["self_events"] for row in rows.values()) == sum(theirs)


@pytest.mark.parametrize("options", [(), ("--no-buildid",)])
def test_a_binary_that_was_replaced_is_not_used(perf_record, programs, work, options):
    profile = perf_record("-e", "cpu-clock:u", *options)
    assert "heavy" in profile.rows()
    (work / "kept").mkdir()
    shutil.copy(work / "split", work / "kept")
    shutil.copy(programs("split.c", "-DHEAVY=other"), work)
    assert not {"heavy", "other", "light"} & profile.rows().keys()
    assert ("heavy" in profile.rows("function", "--symbols", "kept")) == (not options)


def test_a_debug_file_alone_gives_names(perf_record, work):
    profile = perf_record("-e", "cpu-clock:u")
    expected = profile.rows()["heavy"]["total"]
    (work / "debug").mkdir()
    sh("objcopy", "--only-keep-debug", work / "split", work / "debug" / "split.debug")
    (work / "split").unlink()
    assert profile.rows("function", "--symbols", "debug")["heavy"]["total"] == expected

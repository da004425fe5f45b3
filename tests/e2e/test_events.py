"""`events` on other people's files, against an independent decoder and TraceEvent's baseline."""

import json
import re
from collections import Counter

import pytest

from support import TESTS

TRACES = TESTS.parent.parent / "shared" / "traces"
PRIMITIVES = TRACES / "etl" / "primitive-types.etl.zip"
pytestmark = pytest.mark.skipif(not TRACES.is_dir(), reason=f"the traces are not in {TRACES}")


def records(everprof, path, *options):
    lines = everprof.run("events", path, "--records", *options).stdout.split("\n")
    return [json.loads(line) for line in lines[:-1]]


def counts(everprof, path, *options):
    return json.loads(everprof.run("events", path, "--json", *options).stdout)


@pytest.mark.parametrize(
    "name",
    [
        "etl/SelfDescribingSingleEvent.etl",
        "etl/process_data_32_v3.etl",
        "dotnet/tiers/tiers.nettrace",
        "perf/aarch64-zstd.data",
        "perf/pipe-group-6.8.data",
    ],
)
def test_counts_add_up_to_the_records_of_info(everprof, name):
    path = TRACES / name
    total = everprof.profile(path).info()["records"]
    assert sum(row["count"] for row in counts(everprof, path)["rows"]) == total
    assert len(records(everprof, path)) == total
    assert f"Records: {total:,}" in everprof.run("events", path).stdout


@pytest.mark.parametrize(
    "name", ["ShutdownPerfDiagLogger.etl", "HTTP_Server.etl", "gcrundownevents.etl.zip"]
)
def test_kinds_agree_with_an_independent_decoder(everprof, name):
    expected = json.loads((TRACES / "etl" / "expected.json").read_text())["traces"][name]
    want = expected["independent_decoder"]["event_counts"]
    found = Counter(
        f"{record['guid']}/{record['id']}" if record["guid"] else f"hook:{record['id']:04X}"
        for record in records(everprof, TRACES / "etl" / name)
    )
    assert found == {re.sub("/(id|op):", "/", key): count for key, count in want.items()}


def test_tracelogging_values_agree_with_the_baseline(everprof):
    baseline = (TRACES / "etl" / "primitive-types.baseline.txt").read_text()
    lines = re.findall(r"EVENT ([\d,.]+): solar_system/PrimitiveTypesTest (.*)", baseline)
    found = records(everprof, PRIMITIVES, "--provider", "solar_system")
    assert len(found) == len(lines) == 5
    for record, (time, line) in zip(found, lines):
        want = dict(re.findall(r"(\w+)=([^;]*);", line))
        assert record["time_ns"] / 1e6 == pytest.approx(float(time.replace(",", "")), abs=0.001)
        assert (record["pid"], record["cpu"]) == (int(want["PID"]), int(want["ProceNum"]))
        assert "payload" not in record
        fields = record["fields"]
        # The file declares this one unsigned, and the baseline shows it signed.
        assert fields.pop("int64_type") == int(want["int64_type"]) % 2**64
        assert fields.pop("guid_type").startswith(want["guid_type"].rstrip("."))
        assert want["file_time_type"][9:].rstrip(".") in fields.pop("file_time_type")
        assert want["system_time_type"][9:17] in fields.pop("system_time_type")
        assert {key: str(value) for key, value in fields.items()} == {k: want[k] for k in fields}


def test_kernel_and_runtime_fields(everprof):
    (start,) = records(everprof, TRACES / "etl/process_data_32_v3.etl", "--kind", "process/start")
    fields = start["fields"]
    assert (start["pid"], fields["parent_pid"], fields["image"]) == (1776, 988, "notepad.exe")
    path = TRACES / "dotnet/tiers/tiers.nettrace"
    methods = records(everprof, path, "--kind", "Method/DCStopVerbose")
    assert "Mark" in {record["fields"]["name"] for record in methods}
    assert not any("payload" in record for record in methods)


def test_filters(everprof):
    def planets(*options):
        return [row["fields"]["string_type"] for row in records(everprof, PRIMITIVES, *options)]

    assert planets("--from", "3", "--to", "4") == ["Venus", "Earth"]
    assert planets("--pid", "33984", "--limit", "1") == ["Mercury"]
    assert counts(everprof, PRIMITIVES, "--thread", "21768")["records"] == 5
    assert counts(everprof, PRIMITIVES, "--kind", "none")["rows"] == []


def test_a_cut_file_and_one_that_is_no_trace(everprof):
    path = everprof.work / "cut.etl"
    path.write_bytes((TRACES / "etl" / "HTTP_Server.etl").read_bytes()[:100000])
    found = counts(everprof, path)
    assert found["truncated"] and found["records"] == everprof.profile(path).info()["records"]
    path.write_text("words")
    assert "not a trace" in everprof.run("events", path, status=1).stderr

"""Other people's ETL and nettrace files, against the figures of an independent decoder."""

import json
import shutil
from collections import Counter

import pytest

from support import TESTS

TRACES = TESTS.parent.parent / "shared" / "traces"
TIERS = TRACES / "dotnet" / "tiers"
pytestmark = pytest.mark.skipif(not TRACES.is_dir(), reason=f"the traces are not in {TRACES}")


def expected(kind):
    path = TRACES / kind / "expected.json"
    return json.loads(path.read_text()) if path.exists() else {}


ETL = {
    name: entry["independent_decoder"] for name, entry in expected("etl").get("traces", {}).items()
}
NETTRACE = {name: entry for name, entry in expected("dotnet").items() if "nettrace" in name}
RUN = NETTRACE.get("tiers/tiers.nettrace")


def counts(rows, measure, *keys):
    summed = Counter()
    for row in rows:
        summed[tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]]] += row[measure]
    return +summed


@pytest.mark.parametrize("name", ETL)
def test_every_etl_file_is_read_whole(everprof, name):
    info = everprof.profile(TRACES / "etl" / name).info()
    want = ETL[name]
    assert (info["format"], info["truncated"], info["lost"]) == ("etl", False, 0)
    assert info["records"] == want["events"]
    assert info["samples"] == want["samples"].get("busy", 0)
    assert info["duration_ms"] == pytest.approx(want["duration_ms"], abs=0.001)
    codes = {note["code"] for note in info["notes"]}
    assert ("no_samples" in codes) == (info["samples"] == 0)
    assert not codes & {"skipped_records", "undefined_stacks"}


@pytest.mark.parametrize("name", [name for name in ETL if ETL[name]["samples"]["all"]])
def test_etl_samples_land_where_they_should(everprof, name):
    profile = everprof.profile(TRACES / "etl" / name)
    want = ETL[name]["samples"]
    assert profile.info("--idle")["samples"] == want["all"]
    rows = profile.report("--by", "pid,process,module,function")["rows"]
    assert counts(rows, "self", "pid", "process") == {
        (row["pid"], row["name"]): row["samples"] for row in want["by_process"]
    }
    assert sum(row["self_ms"] for row in rows) == pytest.approx(want["busy"])

    modules = counts([{**row, "module": row["module"].lower()} for row in rows], "self", "module")
    modules["<unknown>"] = modules["[unknown]"]
    in_files = {key: count for key, count in want["leaf_modules"].items() if key != "<jit>"}
    assert {module: modules[module] for module in in_files} == in_files

    rows = profile.report("--by", "pid,function")["rows"]
    for measure, key in (("self", "jit_leaf"), ("total", "jit_inclusive")):
        found = counts(rows, measure, "pid", "function")
        wanted = {(row["pid"], row["method"]): row["samples"] for row in want[key]}
        assert {method: found[method] for method in wanted} == wanted


def test_precompiled_code_is_named_by_the_pdbs_in_the_zip(everprof):
    name = "net.4.5.x86.etl.zip"
    rows = everprof.profile(TRACES / "etl" / name).report("--by", "pid,module,function")["rows"]
    found = counts(
        [row for row in rows if row["module"] == "mscorlib.ni.dll"], "self", "pid", "function"
    )
    leaves = ETL[name]["pdbs_in_zip"]["mscorlib_leaf_samples"]
    assert {(pid, function.split("(")[0]) for pid, function in found} == {
        (leaf["pid"], leaf["symbol"].split("(")[0]) for leaf in leaves
    }


@pytest.mark.parametrize("name", NETTRACE)
def test_nettrace_samples_land_where_they_should(everprof, name):
    profile = everprof.profile(TRACES / "dotnet" / name)
    want = NETTRACE[name]
    info = profile.info()
    assert (info["format"], info["truncated"], info["lost"]) == ("nettrace", False, 0)
    assert (info["records"], info["samples"]) == (want["events"], want["samples"])
    assert "wall_time" in {note["code"] for note in info["notes"]}
    threads = profile.report("--by", "pid,thread")["rows"]
    assert [row["pid"] for row in threads] == [want["pid"]] * want["sampled_threads"]

    frames = Counter()
    for stack, count in profile.stacks().items():
        for frame in stack[1:]:
            frames[frame.startswith("[unknown]+")] += count * (not frame.startswith("[truncated"))
    assert (sum(frames.values()), frames[True]) == (want["frames"], want["frames_unresolved"])

    everything, managed = profile.report(), profile.report("--managed")
    assert managed["samples"] == want["samples_managed"]
    for report, measure, key in (
        (everything, "self", "top_self_all_samples"),
        (everything, "total", "top_inclusive_all_samples"),
        (managed, "self", "top_self_managed_samples"),
    ):
        found = counts(report["rows"], measure, "function")
        found["(unresolved)"] = sum(found[name] for name in found if name.startswith("[unknown]+"))
        assert {method: found[method] for method, _ in want[key]} == dict(want[key])


@pytest.mark.parametrize(
    "trace, jit, source",
    [
        ("tiers.nettrace", (), "sample_profiler"),
        ("tiers.perf.data", ("--jit", TIERS / "tiers.nettrace"), "perf"),
    ],
)
def test_each_code_version_has_its_own_lines(everprof, trace, jit, source):
    profile = everprof.profile(TIERS / trace)
    rows = profile.report(*jit, "--symbols", TIERS, "--by", "function,line")["rows"]
    wanted = Counter()
    for version in RUN["versions"]:
        for line, count in version[f"{source}_self_by_line"].items():
            has_line = line != "null"
            wanted[
                version["method"],
                int(line) if has_line else 0,
                has_line and version["il_version"] != 0,
            ] += count
    hot = [{**row, "line": row["line"] or 0} for row in rows if row["function"] in RUN["hot_lines"]]
    assert counts(hot, "self", "function", "line", "line_uncertain") == wanted
    assert {row["file"] for row in hot if row["line"]} == {RUN["source_file"]}

    totals = counts(rows, "total", "function")
    for method in RUN["address_reuse"]:
        assert totals[f"dynamicClass.{method['name']}"] == method[f"{source}_inclusive"]


def test_an_osr_body_is_not_its_own_caller(everprof):
    stacks = everprof.profile(TIERS / "tiers.perf.data").stacks("--jit", TIERS / "tiers.nettrace")
    assert sum(count for stack, count in stacks.items() if stack[-1] == "Tiers.Long") == 374
    assert all(stack.count("Tiers.Long") <= 1 for stack in stacks)


def test_a_pdb_of_another_build_is_refused(everprof, work):
    shutil.copy(TIERS / "TiersEmbedded.dll", work / "Tiers.dll")
    report = everprof.profile(TIERS / "tiers.nettrace").report("--symbols", work, "--by", "line")
    assert not any(row["line"] for row in report["rows"])


def test_a_perf_map_gives_names_and_admits_to_reuse(everprof):
    done = everprof.run(
        "report", TIERS / "tiers.perf.data", "--jit", TIERS / "perf-15642.map", "--json"
    )
    found = counts(json.loads(done.stdout)["rows"], "self", "function")
    assert [[name, found[name]] for name in ("Tiers.Mix", "Tiers.Outer", "Tiers.Long")] == RUN[
        "perf_data"
    ]["self_by_method"]
    assert "Dyn3 [or earlier code at its address]" in done.stdout


def test_a_cut_jitdump_says_so(everprof):
    info = everprof.profile(TIERS / "tiers.perf.data").info("--jit", TIERS / "jit-15642.dump")
    assert {"jitdump_truncated", "jit_unused"} <= {note["code"] for note in info["notes"]}


@pytest.mark.parametrize("name", ["etl/net.4.5.2.x64.etl.zip", "dotnet/tiers/tiers.nettrace"])
def test_half_a_file_gives_some_of_its_samples(everprof, work, name):
    contents = (TRACES / name).read_bytes()
    (work / "half").write_bytes(contents[: len(contents) // 2])
    half = everprof.profile("half")
    info = half.info()
    assert info["truncated"] and "at offset" in half.notes()["truncated"]
    assert 0 < info["samples"] <= everprof.profile(TRACES / name).info()["samples"]

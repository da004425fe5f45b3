"""Reading a large perf.data file, against perf itself."""

import shlex
from pathlib import Path
from statistics import median

from . import workloads
from .harness import Harness, print_table

WANTED_BYTES = 10**9
RECORDING = "large.data"
LONGEST_PERF_REPORT = 300.0


def record_gigabyte(harness: Harness) -> None:
    """Runs a compiler and an interpreter in turns, until perf's file has reached its size."""
    prepared = workloads.prepare(harness)
    turn = "; ".join(shlex.join(prepared[name]) for name in ("g++", "python3", "sqlite3"))
    loop = f'while [ "$(stat -c %s {RECORDING})" -lt {WANTED_BYTES} ]; do {turn}; done'
    harness.seconds(
        [
            "perf",
            "record",
            "--no-bpf-event",
            "--no-buildid-cache",
            "-e",
            "cpu-clock",
            "-F",
            "4999",
            "--call-graph",
            "dwarf",
            "-o",
            RECORDING,
            "--",
            "sh",
            "-c",
            loop,
        ]
    )


def large_report(harness: Harness) -> None:
    record_gigabyte(harness)
    size = Path(RECORDING).stat().st_size
    samples = harness.info(RECORDING)["samples"]
    ours = median(
        harness.seconds([harness.everprof, "report", RECORDING]) for _ in range(harness.repeats)
    )
    theirs = harness.seconds(
        ["perf", "report", "-i", RECORDING, "--stdio", "--no-inline"], LONGEST_PERF_REPORT
    )
    Path(RECORDING).unlink()
    print_table(
        "A report on perf.data with --call-graph dwarf",
        ["GB", "samples", "everprof (s)", "perf report --no-inline (s)"],
        [
            [
                f"{size / 1e9:.2f}",
                f"{samples:,}",
                f"{ours:.2f}",
                f"{'over ' if theirs >= LONGEST_PERF_REPORT else ''}{theirs:.2f}",
            ]
        ],
    )
    harness.judge(
        "1 GB of perf.data at least 5 times faster than perf report",
        f"{theirs / ours:.1f} times",
        theirs / ours >= 5,
    )

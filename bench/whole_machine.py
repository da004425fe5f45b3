"""Recording all that runs in a cgroup, for a long time. It needs root."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Sequence

from .harness import Harness, memory_mb, output_of, print_table, process_cpu_seconds

BUSY_SECONDS = 20
MINUTE = 60
# Each turn starts several processes, and runs a binary that has never been seen before.
CHURN = "while :; do gcc -O2 churn.c -o churn && ./churn; done"


@contextmanager
def recording(harness: Harness, loops: Sequence[str], *options: str) -> Iterator[int]:
    """Runs shell loops in a new cgroup and records that. Gives the recorder's pid."""
    tree = output_of("findmnt", "-n", "-f", "-t", "cgroup2", "-o", "TARGET").strip()
    cgroup = Path(tree) / harness.directory.name
    cgroup.mkdir()
    started = [
        subprocess.Popen(
            ["sh", "-c", f"echo $$ >{cgroup}/cgroup.procs; {loop}"], stdout=subprocess.DEVNULL
        )
        for loop in loops
    ]
    recorder = subprocess.Popen(
        [harness.everprof, "record", "--cgroup", str(cgroup), *options], stderr=subprocess.DEVNULL
    )
    try:
        yield recorder.pid
    finally:
        recorder.terminate()
        recorder.wait()
        (cgroup / "cgroup.kill").write_text("1")
        for process in started:
            process.wait()
        while "populated 1" in (cgroup / "cgroup.events").read_text():
            time.sleep(0.05)
        cgroup.rmdir()


def skipped() -> bool:
    if os.geteuid() != 0:
        print("\nSkipped: recording a cgroup needs root.")
    return os.geteuid() != 0


def busy(harness: Harness) -> None:
    if skipped():
        return
    cpus = os.cpu_count() or 1
    with recording(harness, ["exec xz -6 -T1 </dev/urandom"] * cpus) as recorder:
        time.sleep(BUSY_SECONDS)
        share = process_cpu_seconds(recorder) / (BUSY_SECONDS * cpus)
    samples = harness.info("everprof.evp")["samples"]
    print_table(
        f"Every CPU busy for {BUSY_SECONDS} s, at 999 Hz",
        ["samples", "the recorder's share of the machine"],
        [[str(samples), f"{share:.2%}"]],
    )
    harness.judge("at most 2% of a busy machine", f"{share:.2%}", share <= 0.02)


def ring(harness: Harness) -> None:
    if skipped():
        return
    Path("churn.c").write_text("int main(void) { for (volatile int i = 0; i < 2000000; i++); }")
    peaks = []
    with recording(harness, [CHURN], "--ring", "4M") as recorder:
        for _ in range(10):
            # Memory rises and falls with each segment, so a minute's highest is what counts.
            highest = 0.0
            for _ in range(MINUTE * 2):
                time.sleep(0.5)
                highest = max(highest, memory_mb(recorder, "VmRSS"))
            peaks.append(highest)
    info = harness.info("everprof.evp")
    print_table(
        "--ring 4M under process churn",
        ["minute", *map(str, range(1, 11))],
        [["highest MB", *(f"{peak:.1f}" for peak in peaks)]],
    )
    print(
        f"\nThe file holds {info['duration_ms'] / 1000:.0f} s in "
        f"{Path('everprof.evp').stat().st_size / 2**20:.1f} MiB, with "
        f"{info['complete_stacks'] / info['samples']:.1%} complete stacks."
    )
    growth = peaks[9] / peaks[1] - 1
    harness.judge(
        "memory after 10 minutes within 10% of that after 2", f"{growth:+.1%}", growth <= 0.1
    )

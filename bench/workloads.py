"""The programs that are profiled. Each runs for a few seconds."""

from pathlib import Path

from .harness import BENCH, Harness

TEMPLATES = """
#include <map>
#include <regex>
bool matches(const std::map<int, std::string> &lines) {
    return std::regex_search(lines.at(1), std::regex("a+b"));
}
"""
QUERY = (
    "select hex(value * 7919 % 100003), count(*), avg(value) "
    "from generate_series(1, 4000000) group by 1 order by 2 limit 1"
)
RECURSION_THROUGH_C = "f = lambda n: n < 2 or sum(map(f, (n - 1, n - 2))); f(34)"


def prepare(harness: Harness) -> dict[str, list[str]]:
    Path("numbers.txt").write_text("".join(f"{n * 7919 % 1000003}\n" for n in range(350000)))
    Path("templates.cpp").write_text(TEMPLATES)
    return {
        "xz": ["xz", "-6", "-T1", "--stdout", "numbers.txt"],
        "sqlite3": ["sqlite3", ":memory:", QUERY],
        "g++": ["g++", "-O2", "-c", "templates.cpp"],
        "python3": ["/usr/bin/python3", "-c", RECURSION_THROUGH_C],
        "deep": [harness.compile(BENCH / "deep.c")],
    }

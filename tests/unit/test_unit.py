"""Runs each cmocka program."""

import subprocess
from pathlib import Path

import pytest

from support import TIMEOUT

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("*_test.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit(build, work, name):
    done = subprocess.run(
        [build / "tests" / "unit" / name],
        cwd=work,
        capture_output=True,
        errors="replace",
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ]" in done.stdout

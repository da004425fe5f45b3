"""Very many libraries and threads."""

import shutil
import subprocess

import pytest

from support import needs_root, wait_until


def test_a_thousand_libraries(everprof, programs):
    plugin = programs("plugin.c", "-shared", "-fPIC")
    copies = [shutil.copy(plugin, everprof.work / f"lib{number}.so") for number in range(1000)]
    profile = everprof.record("-F", 1999, programs("shapes.c"), "libraries", 1.5, *copies)
    assert sum(name.removeprefix("lib")[0].isdigit() for name in profile.rows("module")) >= 990
    assert (
        profile.chain_share("plugin_enter", "plugin_work") == 1 and profile.complete_share() >= 0.98
    )


@needs_root  # an ordinary user's recorder would get a two-thousandth of the CPUs
@pytest.mark.parametrize("attach", [False, True], ids=["launched", "attached"])
def test_two_thousand_threads(everprof, programs, attach):
    command = [programs("shapes.c"), "crowd", 1.5]
    if attach:
        target = everprof.spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        target.stdout.readline()
        recorder = everprof.start("record", "-F", 1999, "-p", target.pid)
        wait_until((everprof.work / "everprof.evp").exists, "the recorder")
        target.stdin.close()
        assert recorder.wait(100) == 0
    else:
        everprof.run("record", "-F", 1999, *command, input="")
    profile = everprof.profile()
    assert len(profile.report("--by", "thread", "--focus", "^crowd_member$")["rows"]) >= 1900
    assert profile.complete_share() >= 0.98

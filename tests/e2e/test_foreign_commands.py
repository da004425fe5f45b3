"""The command lines of WPR, xperf, PerfView and logman. None records the whole machine."""

import random
import re
import shlex

import pytest

WPR_RING = "--ring 256M -a"

SAMPLE = """<?xml version="1.0" encoding="utf-8"?>
<?Copyright nobody?>
<!-- Größe und Wartezeit -->
<WindowsPerformanceRecorder Version="1.0">
  <Profiles>
    <SystemCollector Id="Small" Name="NT Kernel Logger">
      <BufferSize Value="1024"/>
      <Buffers Value="8"/>
    </SystemCollector>
    <SystemCollector Id="Large" Base="Small"><Buffers Value="100"/></SystemCollector>
    <SystemProvider Id="Samples" Base="">
      <Keywords><Keyword Value="Loader"/><Keyword Value="SampledProfile"/></Keywords>
      <Stacks><Stack Value="SampledProfile"/></Stacks>
    </SystemProvider>
    <SystemProvider Id="Waits" Base="Samples">
      <Keywords Operation="Add"><Keyword Value="CSwitch"/><Keyword Value="DPC"/></Keywords>
    </SystemProvider>
    <Profile Id="App.Verbose.File" Name="App" DetailLevel="Verbose" LoggingMode="File">
      <Collectors>
        <SystemCollectorId Value="Large"><SystemProviderId Value="Waits"/></SystemCollectorId>
      </Collectors>
    </Profile>
    <Profile Id="App.Verbose.Memory" Name="App" DetailLevel="Verbose" LoggingMode="Memory"
             Base="App.Verbose.File"/>
    <Profile Id="App.Light.Memory" Name="App" DetailLevel="Light" LoggingMode="Memory">
      <Collectors>
        <SystemCollectorId Value="Small"><SystemProviderId Value="Samples"/></SystemCollectorId>
      </Collectors>
    </Profile>
  </Profiles>
</WindowsPerformanceRecorder>
"""
SAMPLE_OPTIONS = "--off-cpu --interrupts --ring 100M -a"


def dry_run(everprof, line, status=0):
    tool, *words = shlex.split(line)
    return everprof.run(tool, "--dry-run", *words, status=status)


def start_options(everprof, profile):
    printed = dry_run(everprof, f"wpr -start {profile}").stdout
    assert printed.startswith("everprof start wpr ")
    return printed.removeprefix("everprof start wpr ").rstrip("\n")


def sample_with(definitions):
    return SAMPLE.replace("  </Profiles>", definitions + "</Profiles>")


def derived_profile(collectors, base="App.Verbose.Memory", operation="Add"):
    return (
        f'<Profile Id="New.Verbose.Memory" Base="{base}">'
        f'<Collectors Operation="{operation}">{collectors}</Collectors></Profile>'
    )


def collector(contents, name="Large"):
    return f'<SystemCollectorId Value="{name}">{contents}</SystemCollectorId>'


def derived_provider(operation, keyword):
    return (
        f'<SystemProvider Id="Edited" Base="Waits"><Keywords Operation="{operation}">'
        f'<Keyword Value="{keyword}"/></Keywords></SystemProvider>'
    )


@pytest.mark.parametrize(
    "line, expected",
    [
        (
            'perfview "/DataFile:PerfViewData.etl" /BufferSizeMB:256 /StackCompression '
            "/CircularMB:500 "
            "/logFile=log.txt /maxCollectSec=30 /NoGui collect",
            "record -o PerfViewData.evp -d 30 --ring 500M -a",
        ),
        (
            "perfview collect /tmp/a.ETL.zip -threadtime /CpuSampleMSec:0.125 /CircularMB:2048",
            "record -o /tmp/a.evp -F 8000 --off-cpu --ring 2G -a",
        ),
        (
            "perfview /ThreadTime:false /FocusProcess:42 /DataFile:/tmp/x collect",
            "record -o /tmp/x.evp -p 42",
        ),
        (
            "perfview /KernelEvents=ThreadTime-DiskIO,Interrupt "
            "/CpuCounters:LLCMisses:4096 collect",
            "record -o PerfViewData.evp -e cache-misses --off-cpu --interrupts -a",
        ),
        (
            "perfview /KernelEvents=Verbose-ContextSwitch "
            "/InMemoryCircularBuffer /BufferSizeMB:64 start",
            "start PerfViewSession -o PerfViewData.evp --interrupts --ring 64M -a",
        ),
        (
            "perfview run /NoGui /app /NoGui --dry-run 'a b' -h",
            "record -o PerfViewData.evp -- /app /NoGui --dry-run 'a b' -h",
        ),
        ("perfview RUN -- ./app", "record -o PerfViewData.evp -- ./app"),
        ("perfview /SessionName:Mine /DataFile:a.etl stop", "stop Mine -o a.evp"),
        ("perfview abort", "cancel PerfViewSession"),
        ("perfview listsessions", "list"),
        ("perfview ListCpuCounters", "stat --list"),
        ("perfview trace.etl.zip", "report trace.etl.zip"),
        (
            "xperf -on PROC_THREAD+LOADER+INTERRUPT+DPC+PROFILE -stackwalk profile -minbuffers 16 "
            "-maxbuffers 1024 -flushtimer 0 -f profile.temp.etl",
            "start nt-kernel-logger -o profile.temp.evp --interrupts -a",
        ),
        ("xperf -d profile.final.etl", "stop nt-kernel-logger -o profile.final.evp"),
        ("xperf /D /out", "stop nt-kernel-logger -o /out"),
        (
            "xperf -SetProfInt 1221 cached -on latency -MaxFile 512 -FileMode circular",
            "start nt-kernel-logger -o kernel.evp -F 8190 --off-cpu --interrupts --ring 512M -a",
        ),
        (
            "xperf -on 0x1000017 -buffering -BufferSize 4 -MinBuffers 2",
            "start nt-kernel-logger -o kernel.evp --off-cpu --ring 64K -a",
        ),
        (
            "xperf -start Pmc -on PMC_PROFILE -pmcprofile branch-misses",
            "start Pmc -o Pmc.evp -e branch-misses -a",
        ),
        (
            "xperf -on PROFILE -f k.etl -start Clr -on Some-Provider:0x10:5 -f c.etl",
            "start nt-kernel-logger -o k.evp -a; everprof start Clr -o c.evp -a",
        ),
        ("xperf -stop Clr -stop -d all.etl", "stop Clr; everprof stop nt-kernel-logger -o all.evp"),
        ("xperf -stop", "stop nt-kernel-logger"),
        ("xperf -flush -f now.etl", "save nt-kernel-logger -o now.evp"),
        ("xperf -loggers", "list"),
        ("xperf -i t.etl -symbols -a profile -detail", "report t.etl"),
        ("wpr -start CPU", f"start wpr --off-cpu {WPR_RING}"),
        ("wpr /START cpu.light -filemode -setprofint 20000", "start wpr -F 500 -a"),
        (
            "wpr -start GeneralProfile -start DotNET -instancename Two",
            f"start wpr-Two --off-cpu --interrupts {WPR_RING}",
        ),
        ("wpr -stop out.etl", "stop wpr -o out.evp"),
        ("wpr -stop --dry-run \"it's here.etl\" 'slow start'", "stop wpr -o 'it'\\''s here.evp'"),
        ("wpr -cancel -instancename Two", "cancel wpr-Two"),
        ("wpr -status collectors -details", "list"),
        ("wpr -pmcsources", "stat --list"),
        ("wpr -pmcsessions", "doctor"),
        ("wpr -exportprofile CPU MyCPU.wprp", "wpr -exportprofile CPU MyCPU.wprp"),
        ("logman query -ets", "list"),
        ("logman stop NAME -ets", "stop NAME"),
        ("logman STOP -n 'nt kernel LOGGER' /ets", "stop nt-kernel-logger"),
        (
            "logman start 'NT Kernel Logger' -p 'Windows Kernel Trace' "
            "(process,profile,cswitch) -ets",
            "start nt-kernel-logger -o nt-kernel-logger.evp --off-cpu -a",
        ),
        (
            "logman create trace T -p Some-Provider 0xff 5 -o t -f bincirc "
            "-max 200 -rf 1:01:05 -ets",
            "start T -o t.evp -d 3665 --ring 200M -a",
        ),
    ],
)
def test_translation(everprof, work, line, expected):
    assert dry_run(everprof, line).stdout == f"everprof {expected}\n"
    assert not list(work.iterdir())


@pytest.mark.parametrize(
    "line, named",
    [
        ("perfview /BufferSizeMB:256 /logFile=x /GCOnly collect", "/BufferSizeMB /logFile /GCOnly"),
        (
            "perfview /CpuCounters:TotalCycles:9,LLCMisses:9 /FocusProcess:app collect",
            "/CpuCounters LLCMisses /FocusProcess",
        ),
        ("perfview mark", "mark"),
        ("perfview /ForceNgenRundown /MaxCollect:3 collect", "/ForceNgenRundown '/MaxCollectSec'?"),
        (
            "xperf -on PROFILE+DISK_IO+CSWICH -stackwalk FileRead -minbuffers 1 -heap -pids 1 2",
            "DISK_IO CSWITCH? FileRead -minbuffers -heap -pids",
        ),
        ("wpr -stop a.evp -filemode", "-filemode"),
        ("wpr -start CPU -start Registry -recordtempto /tmp", "Registry -recordtempto"),
        ("wpr -marker here", "-marker"),
        (
            "logman start T -p Some-Provider -nb 16 256 -max 5 --v -ets",
            "Some-Provider -nb -max --v",
        ),
    ],
)
def test_what_has_no_counterpart_is_named(everprof, line, named):
    warnings = "".join(re.findall("^warning: .*", dry_run(everprof, line).stderr, re.MULTILINE))
    for name in named.split():
        assert name in warnings


def test_a_renamed_output_gets_a_note_and_nothing_else_does(everprof):
    assert re.fullmatch(
        r"note: .*out\.evp.*out\.etl.*\n", dry_run(everprof, "wpr -stop out.etl").stderr
    )
    assert dry_run(everprof, "wpr -stop out.evp").stderr == ""
    assert dry_run(everprof, "perfview /NoGui /AcceptEULA collect").stderr == ""


def test_a_translation_is_run(everprof):
    done = everprof.run(
        "perfview", "/DataFile:a.etl", "run", "sh", "-c", "echo hi; exit 3", status=3
    )
    assert done.stdout == "hi\n"
    assert everprof.profile("a.evp").info()["format"] == "evp"


def test_an_input_is_found_under_the_name_it_was_given(everprof, work):
    (work / "t.evp").touch()
    assert dry_run(everprof, "xperf -i t.etl").stdout == "everprof report t.evp\n"
    (work / "t.etl").touch()
    assert dry_run(everprof, "xperf -i t.etl").stdout == "everprof report t.etl\n"


@pytest.mark.parametrize(
    "line, message",
    [
        ("wpr", "say what to do"),
        ("wpr -strat CPU", "did you mean '-start'"),
        ("wpr -start CUP", "did you mean 'CPU'"),
        ("wpr -start -filemode", "-start needs a value"),
        ("wpr -start CPU -stop x", "do not go together"),
        ("wpr -status --dryrun", "did you mean '--dry-run'"),
        ("wpr -status -dry", "did you mean '--dry-run'"),
        ("wpr -export CPU a.wprp", "did you mean '-exportprofile'"),
        ("wpr -status --whatever", "no option '--whatever'"),
        ("wpr -start CPU -setprofint 0", "-setprofint needs an interval"),
        ("wpr -exportprofile CPU", "two values"),
        ("xperf -on PROFILE -stakwalk profile", "did you mean '-stackwalk'"),
        ("xperf -on PROFILE LOADER", "'LOADER' belongs to no option"),
        ("xperf -on PROFILE -pmcprofile TotalCylces", "did you mean 'TotalCycles'"),
        ("xperf -d ''", "-d needs a value"),
        ("perfview /MaxColectSec:3 collect", "did you mean '/MaxCollectSec'"),
        ("perfview /MaxCollectSec 3 collect", "/MaxCollectSec:VALUE"),
        ("perfview /CircularMB:99999999999999999999 collect", "whole number"),
        ("perfview /CpuSampleMSec:nan collect", "milliseconds"),
        ("perfview /ThreadTime:maybe collect", "true or false"),
        ("perfview colect", "did you mean 'collect'"),
        ("perfview run", "needs a command"),
        ("logman stop -ets", "name of a session"),
        ("logman stop NT Kernel Logger -ets", "quotes"),
        ("logman stop T -s server -ets", "this machine"),
        ("logman create trace T", "add -ets"),
        ("logman start T -rf 1:x -ets", "-rf needs a time"),
    ],
)
def test_wrong_usage(everprof, line, message):
    done = dry_run(everprof, line, status=2)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("tool", ["wpr", "xperf", "perfview", "logman"])
def test_help_and_its_examples(everprof, tool):
    text = everprof.run(tool, "--help").stdout
    assert dry_run(everprof, f"{tool} /?").stdout == text
    everprof.run("wpr", "-exportprofile", "CPU", "MyCPU.wprp")
    examples = re.findall("^  everprof (.*)", text, re.MULTILINE)
    assert examples
    for example in examples:
        assert dry_run(everprof, example).stdout.startswith("everprof ")


def test_session_names_are_valid_distinct_and_stable(everprof):
    def recording(session):
        return everprof.run("logman", "--dry-run", "stop", session, "-ets").stdout.split()[2]

    sessions = ["a b", "a/b", "a:b", "../x", ".x", " x", "é", "è", "x" * 65, "x" * 66, "\x1b[2J"]
    names = [recording(session) for session in sessions]
    assert len(set(names)) == len(names)
    for name in names:
        assert re.fullmatch(r"\w[\w.-]{0,63}", name, re.ASCII)
        assert recording(name) == name
    assert recording("A/B") == recording("a/b")
    assert recording("My_Name-1.2") == "My_Name-1.2"


def test_control_characters_do_not_reach_the_terminal(everprof, work):
    (work / "p.wprp").write_text(SAMPLE.replace('"DPC"', '"\u009b2J&#10;"'))
    for done in (
        dry_run(everprof, "wpr -start p.wprp"),
        dry_run(everprof, "wpr -stop '\x1b[2J\n.etl' '-\x1b[31mred'"),
    ):
        assert done.stdout.count("\n") == 1
        assert not re.search("[\x1b\x9b]", done.stdout + done.stderr)


@pytest.mark.parametrize("profile", ["CPU", "CPU.Light", "GeneralProfile"])
def test_an_exported_profile_records_the_same(everprof, profile):
    everprof.run("wpr", "-exportprofile", profile, "p.wprp")
    for mode in ("", " -filemode"):
        assert start_options(everprof, "p.wprp" + mode) == start_options(everprof, profile + mode)
    assert profile in everprof.run("wpr", "-profiles", "p.wprp").stdout
    assert profile.split(".")[0] in everprof.run("wpr", "-profiles").stdout


@pytest.mark.parametrize(
    "encoding, mark",
    [
        *((name, mark) for name in ("utf-8", "utf-16-le", "utf-16-be") for mark in ("", "\ufeff")),
        ("cp1252", ""),
    ],
)
@pytest.mark.parametrize("declared", ["utf-8", "utf-16"])
def test_the_bytes_decide_the_encoding(everprof, work, encoding, mark, declared):
    text = mark + SAMPLE.replace("utf-8", declared).replace("\n", "\r\n")
    (work / "p.wprp").write_bytes(text.encode(encoding))
    assert start_options(everprof, "p.wprp") == SAMPLE_OPTIONS


@pytest.mark.parametrize(
    "profile, expected",
    [
        ("p.wprp!App", SAMPLE_OPTIONS),
        ("p.wprp!app.verbose", SAMPLE_OPTIONS),
        ("p.wprp!App.Light", "--ring 8M -a"),
        ("p.wprp!App.Light -filemode", "-a"),
        ("p.wprp!App.Verbose.File", "--off-cpu --interrupts -a"),
        ("p.wprp!App.Light -start CPU", f"--off-cpu {WPR_RING}"),
    ],
)
def test_choosing_a_profile(everprof, work, profile, expected):
    (work / "p.wprp").write_text(SAMPLE)
    assert start_options(everprof, profile) == expected


@pytest.mark.parametrize(
    "definitions, expected",
    [
        (
            derived_profile(collector(derived_provider("Remove", "CSwitch")), operation="Set"),
            "--interrupts --ring 100M -a",
        ),
        (
            derived_profile(
                collector(derived_provider("Set", "CSwitch"), "Small"), operation="Set"
            ),
            "--off-cpu --ring 8M -a",
        ),
        (
            derived_profile(collector('<SystemProviderId Value="Samples"/><Buffers Value="3"/>')),
            "--off-cpu --interrupts --ring 3M -a",
        ),
        (
            derived_profile(collector('<SystemProviderId Value="Waits"/>'), operation="Remove"),
            "--ring 100M -a",
        ),
        (derived_profile(collector(""), operation="Remove"), WPR_RING),
        (
            derived_profile(collector('<Buffers Value="3" PercentageOfTotalMemory="true"/>')),
            f"--off-cpu --interrupts {WPR_RING}",
        ),
        (derived_profile(collector(""), base="CPU.Verbose.Memory"), "--off-cpu --ring 100M -a"),
        (
            '<HardwareCounter Id="H"><SampledCounters><SampledCounter Value="InstructionRetired"/>'
            "</SampledCounters></HardwareCounter>"
            + derived_profile(collector('<HardwareCounterId Value="H"/>')),
            f"-e instructions {SAMPLE_OPTIONS}",
        ),
    ],
    ids=range(8),
)
def test_inheritance(everprof, work, definitions, expected):
    (work / "p.wprp").write_text(sample_with(definitions))
    assert start_options(everprof, "p.wprp!New") == expected


def test_what_a_profile_loses_is_named(everprof, work):
    providers = (
        '<EventCollectorId Value="E"><EventProviders><EventProviderId Value="Clr"/>'
        "</EventProviders></EventCollectorId>"
    )
    text = sample_with(derived_profile(providers)).replace('"DPC"', '"HardFaults"')
    (work / "p.wprp").write_text(text)
    warnings = dry_run(everprof, "wpr -start p.wprp!New").stderr
    assert "Clr" in warnings and "HardFaults" in warnings
    assert "several profiles" in dry_run(everprof, "wpr -start p.wprp").stderr
    assert "did you mean 'App'" in dry_run(everprof, "wpr -start p.wprp!Ap", status=1).stderr


def long_lineage():
    links = "".join(f'<SystemProvider Id="P{i}" Base="P{i + 1}"/>' for i in range(40))
    return sample_with(links).replace('Base=""', 'Base="P0"')


def much_work():
    keywords = "".join(f'<Keyword Value="{i}"/>' for i in range(20000))
    return SAMPLE.replace('<Keyword Value="DPC"/>', keywords)


BAD_PROFILES = {
    ":1: this is not valid XML": "",
    ":9: this is not valid XML: mismatched tag": SAMPLE.replace("</SystemCollector>", "</S>", 1),
    ":1: this is no WPR profile": "<html/>",
    ": it has no <Profile>": "<WindowsPerformanceRecorder/>",
    ":1: a DOCTYPE": '<!DOCTYPE a [<!ENTITY b "x"><!ENTITY c "&b;&b;">]><a d="&c;"/>',
    ":1: more than 32 elements": "<a>" * 10000,
    ":1: more than 64 attributes": "<a " + " ".join(f'b{i}=""' for i in range(65)) + "/>",
    ":1: more than 4096 bytes": f'<a b="{"c" * 5000}"/>',
    ": it is larger than": SAMPLE + " " * (2 << 20),
    ":15: 'Waits' inherits from itself": SAMPLE.replace('Base=""', 'Base="Waits"'),
    ":30: more than 32 definitions": long_lineage(),
    ":16: the profile takes more than": much_work(),
    ":15: no SystemProvider has the Id 'Sample'; did you mean 'Samples'": SAMPLE.replace(
        'Base="Samples"', 'Base="Sample"'
    ),
    ":23: no Profile has the Id 'Gone'": SAMPLE.replace('Base="App.Verbose.File"', 'Base="Gone"'),
    ":30: line 15 already has": sample_with('<SystemProvider Id="Waits"/>'),
    ":16: Operation must be": SAMPLE.replace('"Add"', '"Append"'),
    ":16: <Keyword> needs a Value": SAMPLE.replace(' Value="DPC"', ""),
    ":10: <Buffers> needs a whole number": SAMPLE.replace('"100"', '"-1"'),
}


@pytest.mark.parametrize("message", BAD_PROFILES)
def test_a_bad_profile_is_refused_with_its_line(everprof, work, message):
    (work / "p.wprp").write_text(BAD_PROFILES[message])
    done = dry_run(everprof, "wpr -start p.wprp", status=1)
    assert "p.wprp" + message in done.stderr and not done.stdout


def mutate(generator):
    """Mostly keeps the XML valid, so that the damage gets past the parser."""
    text = SAMPLE
    for _ in range(generator.randint(1, 4)):
        pattern = generator.choice(['"[^"]*"', r' \w+="[^"]*"', "<[^<>]*/>", r"(?<=<)\w+(?=.*/>)"])
        victim, donor = generator.choices(list(re.finditer(pattern, text)), k=2)
        replacement = generator.choice([donor[0], donor[0], '""' if pattern[0] == '"' else ""])
        text = text[: victim.start()] + replacement + text[victim.end() :]
    data = bytearray(text.encode(generator.choice(["utf-8", "utf-16"])))
    if generator.random() < 0.2:
        data[generator.randrange(len(data))] = generator.randrange(256)
    return data[: generator.randrange(len(data))] if generator.random() < 0.1 else data


def test_a_damaged_profile_is_read_or_refused(everprof, work):
    generator = random.Random(1)
    statuses = set()
    for _ in range(200):
        (work / "p.wprp").write_bytes(mutate(generator))
        done = dry_run(everprof, "wpr -start p.wprp", status=None)
        statuses.add(done.returncode)
        assert done.stdout.startswith("everprof start") or "p.wprp:" in done.stderr
    assert statuses == {0, 1}

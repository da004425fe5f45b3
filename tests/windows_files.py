"""Windows images and PDBs for tests, and recordings that sample them."""

import re
import struct
import zlib

from support import TESTS, sh


def build_image(directory, processor="x86_64", *link_options, optimise="-O2"):
    """Gives the path of image.dll, which has image.pdb beside it."""
    directory.mkdir()
    sh(
        "clang++",
        f"--target={processor}-pc-windows-msvc",
        optimise,
        "-gdwarf",
        "-gcodeview",
        "-c",
        TESTS / "programs" / "windows_image.cpp",
        "-o",
        directory / "image.obj",
    )
    sh(
        "lld-link",
        "/dll",
        "/noentry",
        "/debug",
        "/nodefaultlib",
        "/pdbaltpath:%_PDB%",
        *link_options,
        "image.obj",
        cwd=directory,
    )
    return directory / "image.dll"


def pdb_key(image):
    data = image.read_bytes()
    *guid, rest, age = struct.unpack_from(
        "<IHH8sI", data, re.search(rb"RSDS.{20}[ -~]+\.pdb\0", data, re.S).start() + 4
    )
    return "{:08X}{:04X}{:04X}{}{:X}".format(*guid, rest.hex().upper(), age)


def code_addresses(image):
    headers = sh("llvm-readobj", "--sections", image)
    size, start = re.search(
        r"\.text .*\s+VirtualSize: (\w+)\s+VirtualAddress: (\w+)", headers
    ).groups()
    return range(int(start, 16), int(start, 16) + int(size, 16))


def cabinet(contents):
    """An MSZIP archive of one file, as symstore /compress makes."""
    blocks = []
    for start in range(0, len(contents), 32768):
        part = contents[start : start + 32768]
        packer = zlib.compressobj(wbits=-15, zdict=contents[:start][-32768:] or b"\0")
        packed = b"CK" + packer.compress(part) + packer.flush()
        blocks.append(struct.pack("<IHH", 0, len(packed), len(part)) + packed)
    entry = struct.pack("<I12x", len(contents)) + b"image.pdb\0"
    data = b"".join(blocks)
    return (
        struct.pack(
            "<4s4xI4xI4xBBHH6xIHH",
            b"MSCF",
            44 + len(entry) + len(data),
            44,
            3,
            1,
            1,
            1,
            44 + len(entry),
            len(blocks),
            1,
        )
        + entry
        + data
    )


def leb128(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + leb128(value >> 7)


def table(rows):
    steps = [now - before for column in zip(*rows) for before, now in zip((0, *column), column)]
    return b"".join(
        map(
            leb128,
            (
                len(rows),
                len(rows[0]),
                *(2 * step if step >= 0 else -2 * step - 1 for step in steps),
            ),
        )
    )


def write_recording(path, module_path, build_id, addresses):
    """An .evp file with one unnamed sample at each address, in a process named after it."""
    ids = range(1, len(addresses) + 1)
    name = re.split(r"[/\\]", module_path)[-1]
    data = b"\x89EVP\r\n\x1a\n\x01\0\0\0"
    for tag, contents in (
        (b"SEGM", b""),
        (
            b"STRS",
            "".join(f"{text}\0" for text in (name, module_path, build_id, *addresses)).encode(),
        ),
        (b"MODU", table([(1, 2, 3, 0)])),
        (b"LOCA", table([(1, address) for address in addresses])),
        (b"STAK", table([(0, id) for id in ids])),
        (b"PROC", table([(id, 0, 3 + id, 0) for id in ids])),
        (b"THRD", table([(id, 1, id) for id in ids])),
        (b"SOUR", table([(1, 0, 0)])),
        (b"CTXT", table([(id, 1, 0, 0) for id in ids])),
        (b"SAMP", table([(id, 1, id, id) for id in ids])),
        (b"DONE", b""),
    ):
        header = struct.pack("<4sII", tag, len(contents), len(contents))
        data += header + struct.pack("<I", zlib.crc32(header + contents)) + contents
    path.write_bytes(data)


def look_up(everprof, image, addresses, *options, key=None):
    """For each address: (function, file, line), innermost first."""
    write_recording(
        everprof.work / "in.evp", f"C:\\code\\{image.name}", key or pdb_key(image), addresses
    )
    profile = everprof.profile("in.evp")
    places = {
        (row["process"], row["function"]): (row["file"] or "", row["line"] or 0)
        for row in profile.report("--by", "process,function,line", *options)["rows"]
    }
    return {
        int(process): [(name, *places[process, name]) for name in reversed(stack)]
        for process, *stack in profile.stacks(*options)
    }

"""A second reader of .evp files, written from docs/evp-format.md. It reads the first segment."""

import ctypes
import struct
import zlib
from collections import defaultdict

ZSTD = ctypes.CDLL("libzstd.so.1")
TABLES = ("MODU", "FRAM", "LOCA", "STAK", "PROC", "THRD", "CTXT")


def chunks(data):
    assert data[:12] == b"\x89EVP\r\n\x1a\n\x01\0\0\0"
    offset = 12
    while offset < len(data):
        tag, stored_size, size, checksum = struct.unpack_from("<4sIII", data, offset)
        contents = data[offset + 16 : offset + 16 + stored_size]
        assert zlib.crc32(data[offset : offset + 12] + contents) == checksum
        if stored_size != size:
            room = ctypes.create_string_buffer(size)
            assert ZSTD.ZSTD_decompress(room, size, contents, stored_size) == size
            contents = room.raw
        yield tag.decode(), contents
        offset += 16 + stored_size


def numbers(contents):
    value = shift = 0
    for byte in contents:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def rows(contents):
    stream = numbers(contents)
    row_count, column_count = next(stream), next(stream)
    columns = []
    for _ in range(column_count):
        value = 0
        columns.append([])
        for _ in range(row_count):
            step = next(stream)
            value = (value + ((step >> 1) ^ -(step & 1))) % 2**64
            columns[-1].append(value)
    return list(zip(*columns))


class EvpFile:
    def __init__(self, path):
        self.strings = [""]
        self.tables = defaultdict(lambda: [None])
        self.frame_of = {}
        self.samples = []
        for tag, contents in chunks(path.read_bytes()):
            if tag == "SEGM" and self.samples:
                break
            if tag == "STRS":
                self.strings += contents.decode(errors="replace").split("\0")[:-1]
            elif tag in TABLES:
                self.tables[tag] += rows(contents)
            elif tag == "NAME":
                self.frame_of.update(rows(contents))
            elif tag == "SAMP":
                self.samples += rows(contents)

    def sources(self, module_name):
        """For each address in the module: (function, file, line), innermost first."""
        found = {}
        for location, (module, address) in enumerate(self.tables["LOCA"][1:], 1):
            if self.strings[self.tables["MODU"][module][0]] != module_name:
                continue
            found[address] = []
            frame = self.frame_of[location]
            while frame:
                function, file, line, _, frame = self.tables["FRAM"][frame][:5]
                found[address].append((self.strings[function], self.strings[file], line))
        return found

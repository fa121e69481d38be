"""Finds damage in an HDF5 file's heaps of strings before the library walks them.

They have no checksum, and the library loops for ever on a block of zeros there, such as a failed
copy leaves. The layout is the "global heap collection" of the HDF5 file format specification.
"""

from __future__ import annotations

import mmap
import re
import struct

SIGNATURE = re.compile(b"GCOL\x01\0\0\0")
HEAD = struct.Struct("<H6xQ")  # of an entry: its index and size. A heap's head ends in its size too


def heaps_are_sound(path: str) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        starts = [match.start() for match in SIGNATURE.finditer(content)]
        return all(_entries_fill_heap(content, start) for start in starts)


def _entries_fill_heap(content: mmap.mmap, start: int) -> bool:
    place = start + HEAD.size
    if place > len(content) or (end := start + HEAD.unpack_from(content, start)[1]) > len(content):
        return False
    while place + HEAD.size <= end:
        index, size = HEAD.unpack_from(content, place)
        if index == 0:  # the free space, which counts its own head and comes last
            return bool(place + size == end)
        place += HEAD.size + (size + 7) // 8 * 8
    return bool(place <= end)

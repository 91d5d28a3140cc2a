"""Load a kernel's object file on x86-64 Linux without LLVM, whose import dwarfs a cached start.

Kernels use the large code model, so every relocation is one absolute 64-bit address. Anything else
is left to LLVM's own loader.
"""

from __future__ import annotations

import ctypes
import mmap
import struct
import sys

from robot_dynamics.compiler.llvm.cpython import address_of

_SYMBOLS, _RELOCATIONS, _NO_BITS = 2, 4, 8
_ALLOCATED = 0x2
_ABSOLUTE_64 = 1
_X86_64 = 62


def load_directly(image: bytes) -> tuple[int, object] | None:
    """Return the address of `entry` and what keeps it in memory, or None to leave it to LLVM."""
    if sys.platform != "linux" or image[:4] != b"\x7fELF" or image[18] != _X86_64:
        return None
    table, count = struct.unpack_from("<Q12xH", image, 40)
    sections = list(struct.iter_unpack("<4xIQ8xQQIIQ8x", image[table : table + 64 * count]))

    def contents(index: int) -> bytes:
        offset, size = sections[index][2:4]
        return image[offset : offset + size]

    starts, end = {}, 0
    for index, (_, flags, _, size, _, _, alignment) in enumerate(sections):
        if flags & _ALLOCATED:
            starts[index] = end + -end % max(alignment, 64)
            end = starts[index] + size
    memory = mmap.mmap(-1, end, flags=mmap.MAP_PRIVATE)
    base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for index, start in starts.items():
        if sections[index][0] != _NO_BITS:
            memory[start : start + sections[index][3]] = contents(index)

    (symbols,) = (index for index, section in enumerate(sections) if section[0] == _SYMBOLS)
    strings = contents(sections[symbols][4])
    names, addresses = [], []
    for name_at, section, value in struct.iter_unpack("<I2xHQ8x", contents(symbols)):
        names.append(strings[name_at : strings.index(0, name_at)].decode())
        is_external = section == 0 and names[-1]
        addresses.append(
            address_of(names[-1]) if is_external else base + starts.get(section, 0) + value
        )
    for index, (kind, _, _, _, _, target, _) in enumerate(sections):
        if kind == _RELOCATIONS and target in starts:
            for offset, method, symbol, addend in struct.iter_unpack("<QIIq", contents(index)):
                if method != _ABSOLUTE_64:
                    return None
                struct.pack_into("<Q", memory, starts[target] + offset, addresses[symbol] + addend)

    protection = mmap.PROT_READ | mmap.PROT_EXEC
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(base), ctypes.c_size_t(end), protection):
        return None
    return addresses[names.index("entry")], memory

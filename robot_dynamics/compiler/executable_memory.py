"""Whether this process may run code that it wrote. LLVM does not ask, and would crash."""

from __future__ import annotations

import ctypes
import mmap
import sys

DENIED = (
    "this process may not make memory executable (lift MemoryDenyWriteExecute in its systemd unit, "
    "or SELinux's ban on execmem)"
)


def may_run_new_code() -> bool:
    """Try on one page what LLVM does with a kernel: map it writable, then make it executable."""
    if sys.platform != "linux":
        return True
    with mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE) as page:
        address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
        size = ctypes.c_size_t(mmap.PAGESIZE)
        return not ctypes.CDLL(None).mprotect(address, size, mmap.PROT_READ | mmap.PROT_EXEC)

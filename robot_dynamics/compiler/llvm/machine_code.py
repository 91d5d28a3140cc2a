"""A compiled program, in the form that the cache keeps."""

from __future__ import annotations

import json
from dataclasses import astuple, dataclass

from robot_dynamics.compiler.program import Signature


@dataclass(frozen=True)
class MachineCode:
    """An object file, and what its caller must know."""

    signature: Signature
    lanes: int
    slots: int
    operations: int
    image: bytes

    def to_bytes(self) -> bytes:
        """Return one line of JSON, then the object file."""
        return json.dumps(astuple(self)[:-1]).encode() + b"\n" + self.image

    @staticmethod
    def from_bytes(data: bytes) -> MachineCode:
        """Return what `to_bytes` wrote."""
        header, image = data.split(b"\n", 1)
        (inputs, outputs, returns_tuple), lanes, slots, operations = json.loads(header)
        signature = Signature(tuple(map(tuple, inputs)), tuple(map(tuple, outputs)), returns_tuple)
        return MachineCode(signature, lanes, slots, operations, image)

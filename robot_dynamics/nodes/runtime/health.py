"""A node's health, as it goes to /diagnostics."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

OK: bytes = DiagnosticStatus.OK
WARN: bytes = DiagnosticStatus.WARN
ERROR: bytes = DiagnosticStatus.ERROR


@dataclass(frozen=True)
class Health:
    """A level, one sentence, and named figures."""

    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)

    def status(self, name: str, hardware: str) -> DiagnosticStatus:
        """Return this as the status of the node `name`."""
        values = [KeyValue(key=key, value=str(value)) for key, value in self.values.items()]
        return DiagnosticStatus(
            level=self.level, name=name, message=self.message, hardware_id=hardware, values=values
        )

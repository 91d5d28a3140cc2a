"""Running xacro. It gets a process of its own, for it has global state and can run away."""

from __future__ import annotations

import json
import subprocess
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path

from robot_dynamics.errors import InputError, ModelError, RobotDynamicsWarning, did_you_mean
from robot_dynamics.model.place import Place

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from robot_dynamics.model.urdf.xacro_process import main; main()"
)


def expand_xacro(
    text: str, origin: str, folder: Path, arguments: Mapping[str, object]
) -> tuple[str, list[Place]]:
    """Return the URDF that xacro makes of `text`, and where each of its lines was written.

    Relative includes start from `folder`.
    """
    values = {
        str(k): str(v).lower() if isinstance(v, bool) else str(v) for k, v in arguments.items()
    }
    request = {"text": text, "origin": origin, "folder": str(folder), "arguments": values}
    search_path = [str(Path(__file__).parents[3]), *filter(None, sys.path)]
    child = subprocess.run(
        [sys.executable, "-S", "-c", _START, *search_path],
        input=json.dumps(request).encode(),
        capture_output=True,
        check=False,
    )
    remarks = child.stderr.decode(errors="replace").strip()
    if child.returncode < 0:
        raise ModelError(f"{origin}: xacro ran out of time or memory. Is an expression endless?")
    if child.returncode:
        raise ModelError(f"{origin}: xacro failed: {remarks.splitlines()[-1:]}")
    reply = json.loads(child.stdout)
    if "error" in reply:
        raise ModelError(reply["error"])
    for name in values:
        if name not in reply["arguments"]:
            hint = did_you_mean(name, reply["arguments"])
            raise InputError(f"{origin} has no xacro argument '{name}'. {hint}")
    if remarks:
        warnings.warn(f"{origin}: xacro says: {remarks[:1000]}", RobotDynamicsWarning, stacklevel=3)
    return reply["urdf"], [Place(*place) for place in reply["places"]]

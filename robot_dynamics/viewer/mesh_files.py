"""Finding and reading the mesh files that a description names."""

from __future__ import annotations

from pathlib import Path

import trimesh

from robot_dynamics.errors import ModelError
from robot_dynamics.model.urdf.ros_packages import find_package


def read_meshes(address: str, folder: Path) -> list[trimesh.Trimesh]:
    """Return the parts of a mesh file, in metres. `folder` is the description's."""
    path = _locate(address, folder)
    if not path.is_file():
        raise ModelError(f"the mesh file {path} does not exist.")
    try:
        parts = [
            part for part in trimesh.load_scene(path).dump() if len(getattr(part, "faces", ()))
        ]
        # Collada states its unit. Its up axis is ignored, as RViz ignores it.
        parts = [part.convert_units("meters") if part.units else part for part in parts]
    except Exception as error:  # each format's reader has exceptions of its own
        raise ModelError(f"the mesh file {path} cannot be read: {error}.") from None
    if not parts:
        raise ModelError(f"the mesh file {path} holds no triangles.")
    return parts


def _locate(address: str, folder: Path) -> Path:
    scheme, _, rest = address.rpartition("://")
    if scheme in ("package", "model"):
        package, _, inside = rest.partition("/")
        return find_package(package, folder) / inside
    if scheme not in ("", "file"):
        raise ModelError(f"the mesh {address} is not a file, and nothing is downloaded.")
    return folder / rest

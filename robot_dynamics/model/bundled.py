"""The robots that come with the package."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled_robots() -> dict[str, Path]:
    """Return each bundled robot's URDF file, by name.

    An install has them inside the package, and a checkout beside it.
    """
    folder = _PACKAGE / "urdf" if (_PACKAGE / "urdf").is_dir() else _PACKAGE.parent / "urdf"
    return {path.stem: path for path in sorted(folder.glob("*.urdf"))}

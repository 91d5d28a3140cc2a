"""What each link looks like: its visuals, else its collision shapes, else rods between joints."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
import trimesh

from robot_dynamics.errors import ModelError, RobotDynamicsWarning
from robot_dynamics.model.model import Model, link_frame, tree_of
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.urdf.xml_text import tidy
from robot_dynamics.viewer.mesh_files import read_meshes

Color = tuple[float, ...]
"""Red, green, blue and opacity, each from 0 to 1."""

_GREY, _BLUE = (0.75, 0.75, 0.78, 1.0), (0.3, 0.55, 0.8, 1.0)
_SIDES = 48


@dataclass(frozen=True)
class Shape:
    """Triangles in a link's frame. With no `color`, the mesh has colours of its own."""

    link: str
    mesh: trimesh.Trimesh
    color: Color | None


def shapes_of(model: Model) -> list[Shape]:
    """Return the shapes of every link, with one warning for all that cannot be drawn."""
    robot = _parse(model.source)
    shapes: list[Shape] = []
    problems: dict[str, str] = {}
    for link in robot.iterfind("link"):
        for kind in ("visual", "collision"):
            drawn = len(shapes)
            for element in link.iterfind(kind):
                try:
                    shapes += _shapes(
                        link.attrib["name"], element, robot, Path(model.origin).parent
                    )
                except ModelError as error:
                    problems.setdefault(link.attrib["name"], str(error))
            if len(shapes) > drawn:
                break
    if problems:
        name, problem = next(iter(problems.items()))
        others = f" and {len(problems) - 1} more" if len(problems) > 1 else ""
        message = f"simpler shapes are drawn for link '{name}'{others}: {problem}"
        warnings.warn(message, RobotDynamicsWarning, stacklevel=2)

    links = {shape.link for shape in shapes}
    bodies = {link_frame(model, name).body for name in links}
    for name, frame in tree_of(model).frames.items():
        # A massless link is most often only a frame, such as a tool's.
        unseen = frame.body not in bodies and model.link_inertia(name).mass > 0
        if name not in links and (name in problems or unseen or not links):
            shapes += _rods(model, name)
    return shapes


def _parse(source: str) -> ElementTree.Element:
    """Parse with no regard to namespaces, as descriptions often leave a prefix undeclared."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.Parse(tidy(source), True)
    return builder.close()


def _numbers(element: ElementTree.Element, name: str, count: int, default: str = "") -> list[float]:
    try:
        values = [float(word) for word in (element.get(name, "").strip() or default).split()]
    except ValueError:
        values = []
    if len(values) != count or not np.isfinite(values).all():
        raise ModelError(f"'{name}' of its <{element.tag}> is not {count} finite numbers.")
    return values


def _shapes(
    link: str, element: ElementTree.Element, robot: ElementTree.Element, folder: Path
) -> list[Shape]:
    meshes = _meshes(element.find("geometry/*"), folder)
    if (origin := element.find("origin")) is not None:
        pose = Pose.from_xyz_rpy(*(_numbers(origin, name, 3, "0 0 0") for name in ("xyz", "rpy")))
        meshes = [placed(mesh, pose) for mesh in meshes]
    color = _color(element.find("material"), robot)
    return [Shape(link, mesh, None if mesh.visual.kind else color) for mesh in meshes]


def _meshes(geometry: ElementTree.Element | None, folder: Path) -> list[trimesh.Trimesh]:
    if geometry is None:
        raise ModelError("its <geometry> is missing or empty.")
    if geometry.tag == "mesh":
        scale = np.diag([*_numbers(geometry, "scale", 3, "1 1 1"), 1])
        parts = read_meshes(geometry.get("filename", ""), folder)
        return [part.apply_transform(scale) for part in parts]
    if geometry.tag == "box":
        return [trimesh.creation.box(_numbers(geometry, "size", 3))]
    if geometry.tag not in ("sphere", "cylinder", "capsule"):
        raise ModelError(f"<{geometry.tag}> is no shape that URDF knows.")
    [radius] = _numbers(geometry, "radius", 1)
    if geometry.tag == "sphere":
        return [trimesh.creation.icosphere(radius=radius)]
    [length] = _numbers(geometry, "length", 1)
    if geometry.tag == "capsule":
        return [trimesh.creation.capsule(length, radius)]
    return [trimesh.creation.cylinder(1, 1, _SIDES).apply_scale([radius, radius, length])]


def _color(material: ElementTree.Element | None, robot: ElementTree.Element) -> Color:
    """Return a material's own colour, or that of the first one with its name."""
    if material is not None:
        namesakes = [m for m in robot.iter("material") if m.get("name") == material.get("name")]
        for candidate in (material, *namesakes):
            if (color := candidate.find("color[@rgba]")) is not None:
                return tuple(np.clip(_numbers(color, "rgba", 4), 0, 1).tolist())
    return _GREY


def _rods(model: Model, link: str) -> list[Shape]:
    """Return a ball, and a rod to each next joint, or at a chain's end to the centre of mass."""
    lengths = [np.linalg.norm(joint.origin.translation) for joint in model.joints]
    lengths += [np.linalg.norm(model.link_inertia(name).com) for name in tree_of(model).frames]
    radius = 0.06 * (max(lengths) or 0.3)
    ends = [joint.origin.translation for joint in model.joints if joint.parent == link]
    rods = [
        Shape(link, trimesh.creation.cylinder(radius, segment=[(0, 0, 0), end]), _GREY)
        for end in ends or [model.link_inertia(link).com]
        if np.linalg.norm(end) > radius
    ]
    return [Shape(link, trimesh.creation.icosphere(2, 1.5 * radius), _BLUE), *rods]


def placed(mesh: trimesh.Trimesh, X_AB: Pose) -> trimesh.Trimesh:
    """Return a copy, in frame A, of a mesh that is given in frame B."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = X_AB.rotation, X_AB.translation
    return mesh.copy().apply_transform(matrix)

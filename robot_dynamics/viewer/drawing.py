"""A robot under control in viser's scene: its shapes, its reference, its load and its contacts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import viser
from viser.transforms import SO3

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.kinematics import world_poses
from robot_dynamics.featherstone.mechanism import mechanism_of
from robot_dynamics.model.model import Model, link_frame, tree_of
from robot_dynamics.model.pose import Triple, axes_around
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.viewer.panel import FORCE, GHOST, PAYLOAD, TRAIL, panel
from robot_dynamics.viewer.shapes import placed, shapes_of
from robot_dynamics.viewer.snapshot import Snapshot

FRAME_TIME = 1 / 30
TRAIL_FRAMES = 300

_TO_CAMERA = np.array([0.55, -1.0, 0.45])
_POSES_TO_FRAME = 30
# A payload is drawn as a ball of aluminium, in kg/m³.
_DENSITY = 2700.0

Poses = dict[int, tuple[Array, Array]]
"""R_WB and p_WB of each body."""


class Drawing:
    """The robot, with a floor grid and a camera that suit `motion`, which has a row for each q."""

    def __init__(
        self, server: viser.ViserServer, model: Model, motion: Array, scene: Scene | None = None
    ) -> None:
        self._server, self._model, self._mechanism = server, model, mechanism_of(model)
        self._tool = model.body_names[-1]
        with suppress(InputError):
            self._tool = tool_frame(model)
        self._weight = 9.81 * sum(body.inertia.mass for body in tree_of(model).bodies) or 1.0
        shapes = [(link_frame(model, shape.link), shape) for shape in shapes_of(model)]
        meshes = [(link.body, placed(shape.mesh, link.X_BF), shape.color) for link, shape in shapes]
        corners = [(body, mesh.bounding_box.vertices) for body, mesh, _ in meshes]
        sampled = map(self._poses, motion[:: 1 + len(motion) // _POSES_TO_FRAME])
        swept = [p @ X_W[body][0].T + X_W[body][1] for X_W in sampled for body, p in corners]
        middle, self._size = self._set_stage(np.vstack(swept))

        add, bodies = server.scene, tree_of(model).frames.values()
        self._ghost = add.add_frame("/reference", show_axes=False, visible=False)
        self.frames, self.ghost_frames = (
            {b: add.add_frame(f"/{root}/{b}", show_axes=False) for b in {f.body for f in bodies}}
            for root in ("robot", "reference")
        )
        for number, (body, mesh, color) in enumerate(meshes):
            name = f"{body}/{number}"
            if color is None:
                add.add_mesh_trimesh(f"/robot/{name}", mesh)
            else:
                opacity = color[3] if color[3] < 1 else None
                look = {"color": np.array(color[:3]), "opacity": opacity, "flat_shading": True}
                add.add_mesh_simple(f"/robot/{name}", mesh.vertices, mesh.faces, **look)
            # The ghost is a little thinner, so that it hides inside an arm that tracks well.
            inside = mesh.vertices - 1e-3 * self._size * mesh.vertex_normals
            add.add_mesh_simple(
                f"/reference/{name}",
                inside,
                mesh.faces,
                color=GHOST,
                opacity=0.5,
                cast_shadow=False,
            )
        self._add_scene(scene or Scene(), middle)
        nothing, size = np.zeros((0, 2, 3)), self._size
        self.trail = add.add_line_segments("/trail", nothing, TRAIL, thickness=size / 300)
        self.arrows = add.add_arrows(
            "/forces",
            nothing,
            FORCE,
            shaft_radius=size / 200,
            head_radius=size / 80,
            head_length=size / 40,
        )
        self.balls: list[Any] = []
        server.gui.set_panel_label(model.name)
        self.panel = server.gui.add_html("", order=1e6)
        self.show(Snapshot(motion[0]))

    def show(self, now: Snapshot, trail: Sequence[Array] = ()) -> None:
        """Show this moment in every browser. `trail` holds earlier values of `tool_position`."""
        poses, reference = self._poses(now.q), now.q.copy()
        for joint, position in now.reference.items():
            reference[self._model.q_index(joint)] = position
        points = np.array([*trail, self._point(poses, self._tool)], np.float32)
        with self._server.atomic():
            _move(self.frames, poses)
            _move(self.ghost_frames, self._poses(reference))
            self._ghost.visible = bool(now.reference)
            self.trail.points = np.stack([points[:-1], points[1:]], axis=1)
            self._show_payloads(now, poses)
            self._show_forces(now, poses)
            self.panel.content = panel(self._model, now)

    def tool_position(self, q: Array) -> Array:
        """Return where the tool is in the world. With no single end, that is the last body."""
        return self._point(self._poses(q), self._tool)

    def _show_payloads(self, now: Snapshot, poses: Poses) -> None:
        while len(self.balls) > len(now.payloads):
            self.balls.pop().remove()
        while len(self.balls) < len(now.payloads):
            name = f"/payload{len(self.balls)}"
            self.balls.append(self._server.scene.add_icosphere(name, 1.0, PAYLOAD, opacity=0.8))
        for ball, load in zip(self.balls, now.payloads, strict=True):
            ball.scale = (3 * load.inertia.mass / (4 * np.pi * _DENSITY)) ** (1 / 3)
            ball.position = self._point(poses, load.frame, load.inertia.com)

    def _show_forces(self, now: Snapshot, poses: Poses) -> None:
        """An arrow grows with the root of its force, so that a touch and an impact both show."""
        arrows = []
        for link, point, vector in now.forces:
            if force := np.linalg.norm(vector):
                start = self._point(poses, link, point)
                length = self._size * min(0.03 + 0.4 * np.sqrt(force / self._weight), 1)
                arrows.append([start, start + length * vector / force])
        self.arrows.points = np.array(arrows, np.float32).reshape(-1, 2, 3)

    def _poses(self, q: Array) -> Poses:
        return {
            body: (np.array([list(row) for row in X_WB.R], float), np.array(list(X_WB.p), float))
            for body, X_WB in world_poses(self._mechanism, q.tolist()).items()
        }

    def _point(self, poses: Poses, link: str, p_LP: Triple = (0.0, 0.0, 0.0)) -> Array:
        frame = link_frame(self._model, link)
        R_WB, p_WB = poses[frame.body]
        return np.asarray(
            p_WB + R_WB @ (np.dot(frame.X_BF.rotation, p_LP) + frame.X_BF.translation)
        )

    def _add_scene(self, scene: Scene, middle: Array) -> None:
        add, size = self._server.scene, self._size
        for number, plane in enumerate(scene.planes):
            normal = np.divide(plane.normal, np.linalg.norm(plane.normal))
            add.add_box(
                f"/plane{number}",
                (190, 170, 140),
                (1.5 * size, 1.5 * size, size / 500),
                opacity=0.5,
                cast_shadow=False,
                wxyz=SO3.from_matrix(np.array(axes_around(normal))).wxyz,
                position=middle - normal * (normal @ (middle - plane.point)),
            )
        for number, sphere in enumerate(scene.spheres):
            link = link_frame(self._model, sphere.link)
            add.add_icosphere(
                f"/robot/{link.body}/sphere{number}",
                max(sphere.radius, size / 200),
                (70, 70, 70),
                position=np.dot(link.X_BF.rotation, sphere.center) + link.X_BF.translation,
            )

    def _set_stage(self, points: Array) -> tuple[Array, float]:
        """Lay the grid under the points and aim the camera. Return their middle and extent."""
        low, high = points.min(axis=0), points.max(axis=0)
        middle, size = (low + high) / 2, float(np.linalg.norm(high - low)) or 1.0
        cell = 10.0 ** round(np.log10(size / 10))
        self._server.scene.add_grid(
            "/floor",
            width=2 * size,
            height=2 * size,
            cell_size=cell,
            section_size=10 * cell,
            position=(middle[0], middle[1], low[2]),
        )
        camera = self._server.initial_camera
        camera.fov, camera.look_at, camera.position = 0.6, middle, middle + 1.2 * size * _TO_CAMERA
        return middle, size


def _move(frames: dict[int, viser.FrameHandle], poses: Poses) -> None:
    for body, frame in frames.items():
        R_WB, p_WB = poses[body]
        frame.wxyz, frame.position = SO3.from_matrix(R_WB).wxyz, p_WB

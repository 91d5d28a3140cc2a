"""A robot in viser's scene: a frame for each body, which carries its links' shapes."""

from __future__ import annotations

import numpy as np
import viser
from viser.transforms import SO3

from robot_dynamics.arrays import Array
from robot_dynamics.featherstone.kinematics import world_poses
from robot_dynamics.featherstone.mechanism import mechanism_of
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.viewer.shapes import placed, shapes_of

_TO_CAMERA = np.array([0.55, -1.0, 0.45])
_POSES_TO_FRAME = 30


class Drawing:
    """The robot, with a floor grid and a camera that suit `motion`, which has a row for each q."""

    def __init__(self, server: viser.ViserServer, model: Model, motion: Array) -> None:
        self._server, self._mechanism = server, mechanism_of(model)
        self.frames: dict[int, viser.FrameHandle] = {}
        """By body."""
        corners = []
        for number, shape in enumerate(shapes_of(model)):
            link = link_frame(model, shape.link)
            parent, mesh = f"/robot/body{link.body}", placed(shape.mesh, link.X_BF)
            if link.body not in self.frames:
                self.frames[link.body] = server.scene.add_frame(parent, show_axes=False)
            if shape.color is None:
                server.scene.add_mesh_trimesh(f"{parent}/{number}", mesh)
            else:
                server.scene.add_mesh_simple(
                    f"{parent}/{number}",
                    mesh.vertices,
                    mesh.faces,
                    color=np.array(shape.color[:3]),
                    opacity=shape.color[3] if shape.color[3] < 1 else None,
                    flat_shading=True,
                )
            corners.append((link.body, mesh.bounding_box.vertices))
        sampled = map(self._poses, motion[:: 1 + len(motion) // _POSES_TO_FRAME])
        swept = [p @ X_W[body][0].T + X_W[body][1] for X_W in sampled for body, p in corners]
        self._set_stage(np.vstack(swept))
        self.show(motion[0])

    def show(self, q: Array) -> None:
        """Move the robot to q in every browser."""
        poses = self._poses(q)
        with self._server.atomic():
            for body, frame in self.frames.items():
                R_WB, p_WB = poses[body]
                frame.wxyz, frame.position = SO3.from_matrix(R_WB).wxyz, p_WB

    def _poses(self, q: Array) -> dict[int, tuple[Array, Array]]:
        return {
            body: (np.array([list(row) for row in X_WB.R], float), np.array(list(X_WB.p), float))
            for body, X_WB in world_poses(self._mechanism, q.tolist()).items()
        }

    def _set_stage(self, points: Array) -> None:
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

"""The payload message: an inertia about its centre of mass, in the frame of a link."""

from __future__ import annotations

from dataclasses import replace

from geometry_msgs.msg import Inertia as InertiaMessage
from geometry_msgs.msg import InertiaStamped, Vector3

from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model


def with_payload_message(model: Model, message: InertiaStamped) -> Model:
    """Return the robot carrying this payload. A mass of zero takes the payload off."""
    i = message.inertia
    if i.m == 0:
        return replace(model, payload=None)
    tensor = [[i.ixx, i.ixy, i.ixz], [i.ixy, i.iyy, i.iyz], [i.ixz, i.iyz, i.izz]]
    inertia = Inertia(i.m, (i.com.x, i.com.y, i.com.z), tensor)
    return model.with_payload(inertia, message.header.frame_id)


def payload_message(inertia: Inertia, frame: str) -> InertiaStamped:
    """Return the message for an inertia given in the frame of a link."""
    (ixx, ixy, ixz), (_, iyy, iyz), (_, _, izz) = inertia.tensor
    x, y, z = inertia.com
    moments = {"ixx": ixx, "ixy": ixy, "ixz": ixz, "iyy": iyy, "iyz": iyz, "izz": izz}
    message = InertiaStamped(
        inertia=InertiaMessage(m=inertia.mass, com=Vector3(x=x, y=y, z=z), **moments)
    )
    message.header.frame_id = frame
    return message

"""ROS 1 and ROS 2 bags, through the rosbags package. No ROS is needed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from robot_dynamics.errors import InputError, RobotDynamicsError, did_you_mean
from robot_dynamics.trajectory.files import limits
from robot_dynamics.trajectory.files.log import Log
from robot_dynamics.trajectory.files.messages import POINT_FIELDS, Sample, log_of
from robot_dynamics.trajectory.files.yaml_text import load_yaml

SUFFIXES = (".bag", ".db3", ".mcap", ".zstd")
_STATE, _TRAJECTORY = "sensor_msgs/msg/JointState", "trajectory_msgs/msg/JointTrajectory"


def _nanoseconds(stamp: Any) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


def _choose_topic(path: Path, reader: Any, topic: str | None) -> str:
    types = {c.topic: c.msgtype for c in reader.connections if c.msgcount}
    states = sorted(name for name in types if types[name] == _STATE)
    usable = states + sorted(name for name in types if types[name] == _TRAJECTORY)
    if not usable:
        raise InputError(f"{path} has no JointState or JointTrajectory messages.")
    if topic is not None:
        for name in usable:
            if name.strip("/") == topic.strip("/"):
                return str(name)
        raise InputError(f"{path} has no joint topic '{topic}'. {did_you_mean(topic, usable)}")
    choices = [name for name in states if name.endswith("joint_states")] or states or usable
    if len(choices) > 1:
        raise InputError(f"{path} has several joint topics. Pass --topic: {', '.join(usable)}.")
    return str(choices[0])


def _states(messages: Iterator[tuple[int, int, Any]], notes: list[str]) -> Iterator[Sample]:
    stamped = None
    for connection, received, message in messages:
        stamp = _nanoseconds(message.header.stamp)
        if stamped is None:
            # A simulation's first stamp may be zero too, but then the bag's clock is near it.
            stamped = stamp > 0 or received < 10**15
            notes += ["The messages have no stamps: the bag's own times are used."] * (not stamped)
        arrays = (message.position, message.velocity, (), message.effort)
        sender = (connection, message.header.frame_id)
        yield Sample(stamp if stamped else received, message.name, arrays, sender)


def _read(path: Path, reader: Any, joint_names: Sequence[str], topic: str | None) -> Log:
    topic = _choose_topic(path, reader, topic)
    source, notes = f"{path}, topic {topic}", [f"Read from topic {topic}."]
    connections = [c for c in reader.connections if c.topic == topic]
    count = sum(c.msgcount for c in connections)
    limits.refuse_over(source, count, limits.MAX_ROWS, "messages")
    messages = (
        (connection.id, received, reader.deserialize(data, connection.msgtype))
        for connection, received, data in reader.messages(connections)
    )
    if connections[0].msgtype == _STATE:
        log = log_of(source, "message", _states(messages, notes), joint_names)
        log.interleaved = True
    else:
        if count > 1:
            raise InputError(f"{source} has {count} trajectories. Cut the bag down to one.")
        *_, plan = next(messages)
        points = [
            Sample(
                _nanoseconds(p.time_from_start),
                plan.joint_names,
                [getattr(p, f) for f in POINT_FIELDS],
            )
            for p in plan.points
        ]
        log = log_of(source, "point", points, joint_names)
    log.notes[:0] = notes
    return log


def _whole_bag(path: Path) -> tuple[Path, int]:
    """Return the bag that a file belongs to, and how many pieces it seems to have."""
    if path.is_dir():
        return path, 1
    if (metadata := path.with_name("metadata.yaml")).is_file():
        listing: Any = next(iter(load_yaml(metadata)), None)
        for key in ("rosbag2_bagfile_information", "relative_file_paths"):
            listing = listing.get(key) if isinstance(listing, dict) else None
        names = [Path(str(name)).name.removesuffix(".zstd") for name in listing or ()]
        if path.name.removesuffix(".zstd") in names:
            # Only the metadata says how a bag is compressed.
            whole = all(path.with_name(Path(name).name).exists() for name in listing)
            return path.parent if whole else path, len(names)
    if path.suffix == ".zstd":
        raise InputError(f"{path} is compressed, and its bag is not whole. Unpack it: zstd -d")
    if not (piece := re.fullmatch(r"(.*_)(\d{1,6})", path.stem)):
        return path, 1
    number = int(piece[2])
    beside = [path.with_name(f"{piece[1]}{number + k}{path.suffix}") for k in (-1, 1)]
    later = number > 0 and path.suffix != ".bag"  # ROS 2 itself numbers every file from 0.
    return path, 1 + (later or any(other.exists() for other in beside))


def read_bag(path: Path, joint_names: Sequence[str], topic: str | None) -> Log:
    """Return the log in a .bag file, or in a ROS 2 bag given as its folder or a file in it."""
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError(f"{path} is a folder, but no ROS 2 bag: it has no metadata.yaml.")
    bag, pieces = (path.parent, 1) if path.name == "metadata.yaml" else _whole_bag(path)
    try:
        with AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            log = _read(path, reader, joint_names, topic)
    except RobotDynamicsError:
        raise
    except Exception as error:  # A damaged bag fails in SQLite, struct, zstd or lz4.
        raise InputError(
            f"{path} cannot be read as a bag: {error}. If its recording was cut off, "
            "try `ros2 bag reindex` or `rosbag reindex`."
        ) from None
    if pieces > 1 and bag != path:
        log.notes.append(f"{path.name} is one of {pieces} pieces, so all of {bag} was read.")
    elif pieces > 1:
        log.warn(
            "By its name this is one piece of a split bag, and only that piece was read. For the "
            "whole, run `ros2 bag reindex` on its folder and give that; merge ROS 1 bags first."
        )
    return log

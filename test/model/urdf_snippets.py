"""Small robot descriptions, each a variation on one arm."""

TENSOR = '<inertia ixx="0.1" ixy="0" ixz="0" iyy="0.2" iyz="0" izz="0.25"/>'
INERTIAL = f'<inertial><origin xyz="0.5 0 0"/><mass value="2"/>{TENSOR}</inertial>'
AXIS = '<axis xyz="0 1 0"/>'
LIMIT = '<limit lower="-1" upper="2" effort="30" velocity="4"/>'


def link(name, inside=INERTIAL):
    return f'<link name="{name}">{inside}</link>'


def joint(name, parent, child, inside=AXIS + LIMIT, kind="revolute"):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{inside}</joint>'


def robot(*lines):
    """Return a robot whose first element is on line 2."""
    return "\n".join(['<robot name="test">', *lines, "</robot>"])


def arm(inertial=INERTIAL, inside=AXIS + LIMIT, kind="revolute", more=()):
    """Return 'base' on line 2, 'arm' on line 3, joint 'hinge' on line 4, then `more`."""
    return robot(
        link("base", ""), link("arm", inertial), joint("hinge", "base", "arm", inside, kind), *more
    )


def follower(name, leader, attributes="", kind="revolute"):
    """Return one line with a link on 'arm' whose joint mimics another."""
    inside = f'{AXIS}{LIMIT}<mimic joint="{leader}" {attributes}/>'
    return link(f"{name}_link") + joint(name, "arm", f"{name}_link", inside, kind)

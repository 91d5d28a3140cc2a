"""Small mechanisms with closed-form motion, and a way to run a plant."""

import robot_dynamics as rd

G = 9.81


def slider(mass=1.0, damping=0.0, friction=0.0, limit=100.0, effort=100.0, axis="1 0 0"):
    """A mass on a prismatic joint named "slide", level unless `axis` says otherwise."""
    return rd.load_model(
        f"""<robot name="slider"><link name="rail"/>
        <link name="cart"><inertial><mass value="{mass}"/>
          <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="slide" type="prismatic"><parent link="rail"/><child link="cart"/>
          <axis xyz="{axis}"/><dynamics damping="{damping}" friction="{friction}"/>
          <limit lower="{-limit}" upper="{limit}" effort="{effort}" velocity="10"/></joint>
        </robot>"""
    )


def run(plant, seconds, *command):
    """Send the command, if there is one, let the time pass, and return the plant."""
    if command:
        plant.command(*command)
    for _ in range(round(seconds / plant.dt)):
        plant.step()
    return plant

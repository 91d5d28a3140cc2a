"""Small mechanisms with closed-form motion, and a way to run a plant."""

import robots

import robot_dynamics as rd
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene import Plane, Scene, Sphere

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


def block(mass=2.0, moments=(0.01, 0.02, 0.025), gravity=(0, 0, -G)):
    """One free body, named "block"."""
    ixx, iyy, izz = moments
    return rd.load_model(
        f"""<robot name="block"><link name="block"><inertial><mass value="{mass}"/>
        <inertia ixx="{ixx}" iyy="{iyy}" izz="{izz}" ixy="0" ixz="0" iyz="0"/>
        </inertial></link></robot>""",
        gravity=gravity,
        floating_base=True,
    )


def quadruped():
    """Return a plant of the shared ANYmal C on a floor, and a step under joint PD."""
    model = robots.load("shared:anymal_c", floating_base=True)
    pose, feet = {}, []
    for leg in ("LF", "RF", "LH", "RH"):
        bend = 1 if leg[1] == "F" else -1
        pose |= {f"{leg}_HFE": 0.5 * bend, f"{leg}_KFE": -0.9 * bend}
        feet.append(Sphere(f"{leg}_FOOT", (0, 0, 0.02), 0.03))
    plant = Plant(model, pose, scene=Scene((Plane(),), tuple(feet)))
    target = plant.read().position

    def step():
        reading = plant.read()
        plant.command(300 * (target - reading.position) - 4 * reading.velocity)
        plant.step()

    return plant, step

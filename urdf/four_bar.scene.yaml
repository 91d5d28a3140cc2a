# The hinge that four_bar.urdf had to cut. Only the crank has a motor.
version: 1
passive: [coupler_joint, rocker_joint]
loops:
  # Every joint turns about y, so tying one point is enough to make a hinge.
  - first: {link: coupler, xyz: [0.4, 0, 0]}
    second: {link: rocker, xyz: [0.3, 0, 0]}

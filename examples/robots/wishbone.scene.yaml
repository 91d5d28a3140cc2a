# The upper ball joint, and a rigid tyre on a slip plate, which lets the track change.
version: 1
passive: [heave, lower_ball, upper_pivot]
loops:
  - first: {link: upper_arm, xyz: [0, 0.25, 0]}
    second: {link: upright, xyz: [0, 0, 0.28]}
planes:
  - {friction: 0}
spheres:
  - {link: wheel, radius: 0.3}

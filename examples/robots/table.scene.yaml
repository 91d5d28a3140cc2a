# A table under the UR5e's tool, for press.py.
version: 1
planes:
  - {normal: [0, 0, 1], point: [0, 0, 0.37], friction: 0.2}
spheres:
  - {link: tool0}

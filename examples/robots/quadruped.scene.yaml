# Four point feet on a floor.
version: 1
planes:
  - {friction: 0.6}
spheres:
  - {link: front_left_foot}
  - {link: front_right_foot}
  - {link: hind_left_foot}
  - {link: hind_right_foot}

"""MJCF, as MuJoCo compiles it. Only a file of that kind imports these modules."""

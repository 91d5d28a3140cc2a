"""Finding an arm's drives, load, delay and gains by moving it a little."""

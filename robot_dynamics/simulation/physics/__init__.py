"""The motion of the links, with friction, stops, loops and contacts."""

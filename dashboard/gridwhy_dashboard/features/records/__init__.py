"""A relay record on the screen: the viewer, and its device's channels."""

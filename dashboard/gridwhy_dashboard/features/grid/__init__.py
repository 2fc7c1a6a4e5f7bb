"""Generator runs on the screen."""

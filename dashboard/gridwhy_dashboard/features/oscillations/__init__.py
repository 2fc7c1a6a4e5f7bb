"""Oscillations on the screen: where they come from, and why."""

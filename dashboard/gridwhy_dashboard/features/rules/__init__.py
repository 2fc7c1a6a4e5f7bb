"""Belief rule bases on the screen."""

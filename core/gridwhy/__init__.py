"""Explains power-grid fault decisions."""

__version__ = "0.1.0"

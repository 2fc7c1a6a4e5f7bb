"""Explains power-grid fault decisions."""

"""Fused evidence on the screen."""

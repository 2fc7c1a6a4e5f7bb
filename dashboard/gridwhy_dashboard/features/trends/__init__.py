"""Trends over many events."""

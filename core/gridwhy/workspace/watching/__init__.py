"""Watched folders: noticing their files, waiting until each is whole, and reading it once."""

"""Wiring checks: what a record shows of how its instrument transformers are connected."""

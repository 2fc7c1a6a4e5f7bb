"""Belief rule bases: inference, constraints and training."""

"""Evaluation: splits, metrics, baselines and the papers' experiments."""

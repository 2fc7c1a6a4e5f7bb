"""Oscillations in a run, with no baseline: whether they last, where they come from, and which control drives them."""

"""Sets of small rule bases, fused by Dempster's rule: how they decide, and how they are drafted from cases."""

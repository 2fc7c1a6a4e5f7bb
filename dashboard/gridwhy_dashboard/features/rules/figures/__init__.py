"""Pure functions from a rule base or its trace to a chart."""

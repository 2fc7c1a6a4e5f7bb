"""Pure functions from a line model's trace to a chart."""

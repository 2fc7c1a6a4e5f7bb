"""Pure functions from a validation to a chart."""

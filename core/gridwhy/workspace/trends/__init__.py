"""Counts over many events: by week, feeder, type and cause; breaker times; how often people overrule a verdict."""

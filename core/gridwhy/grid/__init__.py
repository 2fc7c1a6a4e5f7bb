"""Generator faults: simulation, detection and location."""

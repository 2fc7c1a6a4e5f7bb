"""The circuit and the instruments behind the simulated ground faults."""

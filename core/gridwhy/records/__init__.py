"""A relay record: its channels, wiring, onset and phasors. It knows no model."""

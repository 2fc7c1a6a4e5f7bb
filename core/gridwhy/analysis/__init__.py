"""What happened in a relay record, with no training: kind, phases, feeder, timing, distance and events."""

"""Was it a fault, and if not, what? Every grade but "fault" is a cause, and counts as "no fault"."""

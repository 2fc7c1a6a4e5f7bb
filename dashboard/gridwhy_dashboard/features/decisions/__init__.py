"""What every recorded decision has: its review, its replay and its report."""

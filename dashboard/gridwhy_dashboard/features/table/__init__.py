"""A recorded decision on a table's row."""

"""Evidence theory on arrays: mass functions, their combination, and how far to trust each source."""

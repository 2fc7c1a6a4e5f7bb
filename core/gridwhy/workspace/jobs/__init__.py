"""Long work: its queue, its worker processes and its cache."""

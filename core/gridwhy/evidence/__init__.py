"""Mass functions and their combination."""

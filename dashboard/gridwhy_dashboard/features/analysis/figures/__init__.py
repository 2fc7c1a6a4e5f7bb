"""The pictures that an engineer checks an analysis by."""

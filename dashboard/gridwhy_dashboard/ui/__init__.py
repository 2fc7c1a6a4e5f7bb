"""The pieces that pages are built from. None knows a feature."""

"""Training a rule base in the page."""

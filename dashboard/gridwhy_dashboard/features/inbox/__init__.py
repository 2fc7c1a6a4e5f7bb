"""Importing records, and working through them."""

"""Reading what PMUs and historians export."""

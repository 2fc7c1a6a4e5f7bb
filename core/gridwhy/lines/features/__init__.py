"""What the sources read from a record. All of it is defined in hertz and cycles, so any rate and length serves."""

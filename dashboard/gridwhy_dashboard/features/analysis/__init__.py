"""What happened in a record, on the screen and in the report."""

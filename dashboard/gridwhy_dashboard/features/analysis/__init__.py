"""What happened in a record, on the screen."""

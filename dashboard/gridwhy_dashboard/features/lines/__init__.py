"""The trained line classifier on the screen."""

"""Records as they come in: intake, devices, and the list that people work through."""

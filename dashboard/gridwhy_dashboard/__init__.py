"""The faces of gridwhy: the dashboard, the command line and the report."""

"""The HTTP API: a thin face on the engine, for other programs."""

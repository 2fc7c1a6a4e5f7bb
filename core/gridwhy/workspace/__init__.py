"""What is kept: models, inputs and decisions; the cache; long jobs."""

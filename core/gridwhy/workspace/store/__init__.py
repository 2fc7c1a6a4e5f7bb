"""What is kept for good: the database, models, decisions and reviews."""

"""What runs by itself: watched folders and notices."""

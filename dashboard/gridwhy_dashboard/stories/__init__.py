"""One decision told in words and charts, for the pages and the report alike."""

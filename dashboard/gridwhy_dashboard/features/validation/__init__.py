"""Where models err, and how the papers' claims hold up."""

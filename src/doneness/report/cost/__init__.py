"""A cost report in each format."""

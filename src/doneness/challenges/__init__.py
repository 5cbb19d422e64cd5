"""Challenges that draw on several of the five uses at once."""

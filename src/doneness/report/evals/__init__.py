"""Trials and comparisons in each format."""

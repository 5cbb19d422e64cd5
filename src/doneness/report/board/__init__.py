"""The board on a terminal and in a browser."""

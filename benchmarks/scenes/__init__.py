"""What scaling.py times. A scene sets up one kind of job at a given size, and uses the product on it."""

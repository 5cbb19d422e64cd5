"""`doneness task`."""

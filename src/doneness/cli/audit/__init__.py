"""`doneness audit`."""

"""`doneness verify`."""

"""`doneness eval`."""

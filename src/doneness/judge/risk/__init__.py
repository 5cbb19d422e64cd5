"""How much harm a change could do."""

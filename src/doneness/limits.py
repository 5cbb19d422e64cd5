"""How large and how deep anything may be. docs/limits.md says the same for users."""

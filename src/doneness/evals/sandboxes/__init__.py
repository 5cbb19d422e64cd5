"""The disposable places where agents and tests run."""

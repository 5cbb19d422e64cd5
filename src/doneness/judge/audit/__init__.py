"""What an audit's review and probes show."""

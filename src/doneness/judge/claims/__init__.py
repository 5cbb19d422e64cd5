"""Whether an agent's closing message is true."""

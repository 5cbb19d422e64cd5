"""Reading, writing and removing files in ways that survive a kill, a full disk and a crowd."""

"""SWE-bench: its records, its official harness and the reports that the harness writes."""

"""The run: one task for each host, the outcome policy and the worker pool."""

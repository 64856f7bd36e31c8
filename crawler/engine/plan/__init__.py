"""Step 1, before the first request: which sources run, and what is queued for them."""

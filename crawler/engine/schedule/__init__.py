"""Step 2: which URL may go next, and when a run is over."""

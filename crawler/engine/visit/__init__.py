"""Step 3: one URL to an Outcome. Nothing here changes shared state."""

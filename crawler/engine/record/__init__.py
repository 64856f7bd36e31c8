"""Step 4: an Outcome into the store, inside one transaction."""

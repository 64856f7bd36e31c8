"""What became of a URL or a source, in sentences that a user can act on."""

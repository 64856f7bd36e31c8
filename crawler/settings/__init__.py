"""What a user can set for a source: each setting's declaration, its check, and the layers that give it."""

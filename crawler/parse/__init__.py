"""Pure functions from bytes to values. Nothing here touches the network or the store."""

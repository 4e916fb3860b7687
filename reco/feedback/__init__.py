"""The event store: what people did, what they were shown, and what changed in the catalogue."""

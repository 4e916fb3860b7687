"""A/B tests: who gets which arm, what they did, and what that shows."""

"""The one path from users' files and frames to a `Dataset`."""

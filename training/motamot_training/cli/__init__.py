"""The commands that need a training library."""

"""The one reader of files, for `label`, `feed`, `train` and `evaluate`, and the writers."""

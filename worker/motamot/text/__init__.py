"""The one text pipeline, which serving and training share."""

"""The transformer that gives a second opinion on the posts that the CNN is unsure of."""

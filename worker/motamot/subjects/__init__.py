"""The brands, teams or topics that a user follows: their mentions, and a label for each."""

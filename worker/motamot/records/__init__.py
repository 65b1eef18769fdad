"""From bytes or the rows of a file to ids and texts, and from results back to bytes."""

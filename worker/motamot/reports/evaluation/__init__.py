"""How well a bundle labels posts, and how sure we can be of that. Needs only NumPy."""

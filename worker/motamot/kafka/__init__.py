"""One broker interface, its two clients, and how to connect."""

"""The systems of the two papers that Motamot builds on, to train and score side by side."""

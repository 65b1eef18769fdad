"""What posts said about each subject, by the time at which they were written."""

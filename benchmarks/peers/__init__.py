"""What a team would assemble instead. It borrows only a partitioner from Motamot."""

"""What a team would assemble instead. None of it imports Motamot."""

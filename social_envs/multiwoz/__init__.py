"""MultiWOZ's hotel and restaurant goals as a paired-world game."""

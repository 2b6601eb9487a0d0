"""What speed.py and scale.py share, and the programs that they time."""

"""Plans, researches, writes and reviews a report."""

"""HTML that loads nothing and runs nothing: whole pages, and the cards that notebooks show."""

"""Jobs that are made of many questions."""

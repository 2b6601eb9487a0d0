"""Messages in, text and usage out."""

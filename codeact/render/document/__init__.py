"""One description of a document, and its writers for Markdown, Word and plain text."""

"""One description of a document, and its forms: HTML, Markdown, Word and plain text."""

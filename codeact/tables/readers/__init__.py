"""One reader for each kind of file. Each gives cells, and leaves layout and types to others."""

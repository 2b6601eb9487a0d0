"""The requests that a page can make. Each file has a `ROUTES` list, which `app.py` mounts."""

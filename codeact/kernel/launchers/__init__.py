"""Starts the sandbox: Docker, bubblewrap or a plain process."""

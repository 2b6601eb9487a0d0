"""The web app: a local server over the same conversations and runs as the shell.

`serve.py` starts it, `guard.py` decides who may talk to it, `routes/` takes requests, and `views/`
writes the replies. `static/` is built from `frontend/` by `make frontend`.
"""

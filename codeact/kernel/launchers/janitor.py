"""A process that removes one container if its client dies. Usage: janitor.py CLIENT_PID NAME

A running bridge ends by itself once its stdin closes. That does not cover a container that was
created and not yet started, nor a link that a forked child of the client still holds open.
"""

import contextlib
import os
import select
import sys
import time

TRIES = 6
"""Removal is tried several times, since the engine may still be creating the container."""


def main() -> None:
    client, name = int(sys.argv[1]), sys.argv[2]
    while os.getppid() == client and not select.select([0], [], [], 1)[0]:
        pass

    import docker

    api = docker.from_env(timeout=30).api
    for _ in range(TRIES):
        with contextlib.suppress(docker.errors.APIError):
            api.remove_container(name, force=True)
            return
        time.sleep(0.5)


if __name__ == "__main__":
    main()

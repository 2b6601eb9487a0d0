#!/bin/sh
# Succeeds once Docker or bubblewrap is there. Installs bubblewrap as root, or with consent.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

if has bwrap || docker info >/dev/null 2>&1 ||
    [ -w "${XDG_RUNTIME_DIR:-/run}/podman/podman.sock" ]; then
    exit 0
fi

if has uname && [ "$(uname)" != Linux ]; then
    echo "codeact needs a sandbox. Start Docker Desktop, Colima or a Podman machine." >&2
    exit 1
fi

if has apt-get; then
    install='apt-get update && apt-get install -y --no-install-recommends bubblewrap'
elif has dnf; then
    install='dnf install -y bubblewrap'
elif has pacman; then
    install='pacman -S --noconfirm bubblewrap'
elif has zypper; then
    install='zypper --non-interactive install bubblewrap'
elif has apk; then
    install='apk add bubblewrap'
else
    echo "codeact needs a sandbox. Start Docker, or install bubblewrap." >&2
    exit 1
fi

if [ "$(id -u)" = 0 ]; then
    echo "No sandbox was found, so bubblewrap is being installed."
    exec sh -c "$install"
fi
if has sudo && [ -t 0 ]; then
    printf 'codeact needs a sandbox. Run "%s" with sudo? [y/N] ' "$install"
    read -r consent || consent=no
    case $consent in
        y | Y | yes) exec sudo sh -c "$install" ;;
    esac
fi
echo "codeact needs a sandbox. Start Docker, or run as root: $install" >&2
exit 1

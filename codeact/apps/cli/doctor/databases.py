"""What `doctor` says of a database: whether it answers, and whether its role could write."""

import contextlib
from collections.abc import Iterator

from codeact.apps.cli.doctor.settings import Finding
from codeact.core.errors import InputError
from codeact.core.text import counted, listed
from codeact.tables.databases.attached import connect
from codeact.tables.databases.sources import database_file, server_named_by


def database_findings(source: str) -> Iterator[Finding]:
    """Log in and look at the role's rights, or raise the error that a question would."""
    if not (address := server_named_by(source)):
        if not (file := database_file(source)):
            raise InputError("doctor takes a database's address, or its name in your settings.")
        yield "ok", "database", f"{file.label} is a file, and questions get only a copy"
        return
    with contextlib.closing(connect(address)) as server:
        size = f"{server.label} has {counted(len(server.listings()), 'table')} to read"
        if not (rights := server.rights_to_write()):
            yield "ok", "database", f"{size}, and its role can only read"
            return
        yield "note", "database", f"{size}, but its role could write: it may {listed(rights)}"
        yield "", "", "codeact only reads, but a role that cannot write is safer. To make one:"
        yield "", "", server.reader_recipe()

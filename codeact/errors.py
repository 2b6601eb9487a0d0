"""What can go wrong. Each message is one line that names the cause and the next step."""


class CodeactError(Exception):
    """The base of every error that codeact raises on purpose."""


class InputError(CodeactError):
    """A file, a question or an option cannot be used."""


class ModelError(CodeactError):
    """The model is unavailable."""


class SandboxError(CodeactError):
    """The sandbox is unavailable."""


def one_line(cause: object, limit: int = 300) -> str:
    """Another program's message, made fit to quote inside one of ours."""
    text = " ".join(str(cause).split()).rstrip(".")
    return text if len(text) <= limit else text[:limit] + "…"

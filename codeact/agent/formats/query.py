"""Plans written as one SQL query, which a small model gets right more often than pandas code."""

import ast
import re

from codeact.agent.formats import reasoning
from codeact.agent.formats.actions import Action, Query
from codeact.agent.formats.code import CodeFormat
from codeact.core.syntax import parse_python
from codeact.models.reply import Draft

# The closing fence may be two tokens, and the first of them is proof enough.
_FENCED = re.compile(r"(?is)```(?:sql|duckdb)\s(?P<query>.*?)(?:(?P<end>``)|\Z)")
_BARE = re.compile(r"(?is)\s*(?P<query>select\s.*\sfrom\s.*)(?P<end>)")
_THOUGHTS = re.compile(r"(?is).*</think(?:ing)?>")


class QueryFormat(CodeFormat):
    """Reads a fenced query as a cell that answers with its result. Python still runs as it is."""

    def draft(self, reply: str) -> Draft:
        if not (found := _fenced_in(reply)):
            return super().draft(reply)
        end = found.end() if found["end"] else None
        return Draft("", found["query"].strip("`\n"), end, False)

    def parse(self, reply: str, truncated: bool) -> Action:
        found = _fenced_in(reply) or _BARE.fullmatch(reply)
        if not found:
            return super().parse(reply, truncated)
        if truncated and not found["end"]:
            return reasoning.cut_short(True)
        query = found["query"].strip().rstrip(";").strip()
        return Query(f"final_answer({call_of(query)})", query=query)


def query_run_by(code: str) -> str | None:
    """Return the last query that some code passes to `sql`."""
    query = None
    for node in ast.walk(parse_python(code) or ast.Module([], [])):
        match node:
            case ast.Call(ast.Name("sql"), [ast.Constant(str(text))]):
                query = text
    return query


def call_of(query: str) -> str:
    """Return the Python that runs a query. Whatever the query holds, it stays one string."""
    if "\\" in query or '"""' in query or not "".join(query.split("\n")).isprintable():
        return f"sql({query!r})"
    return f'sql("""\n{query}\n""")'


def _fenced_in(reply: str) -> re.Match[str] | None:
    """Return the first query after any reasoning, unless a block of Python holds or precedes it."""
    thoughts = _THOUGHTS.match(reply)
    start = thoughts.end() if thoughts else 0
    found = _FENCED.search(reply, start)
    is_inside = found and re.search(r"(?i)<execute|<think|```py", reply[start : found.start()])
    return None if is_inside else found

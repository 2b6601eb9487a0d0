"""What a small model is told after a question, and how its reply is begun for it."""

from codeact.agent.guidance import named_rows
from codeact.agent.guidance.mentions import Mention
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import sql_name, sql_text

MAX_QUOTED_CHARS = 60


def hint_for(asked: Question) -> str:
    said = [asked.wanted, *(hint.say for hint in asked.hints), _on_rows(asked)]
    found = "; ".join(_in_words(mention, asked) for mention in asked.mentions)
    lines = found and f"({found})", " ".join(filter(None, said))
    return "\n".join(" ".join(line.splitlines()) for line in lines if line)


def opening_for(asked: Question) -> str:
    if asked.kind == "program":
        return "<execute_python>\n"
    if choice := named_rows.choice(asked):
        return f"```sql\n{choice.start}"
    return "```sql\nSELECT CASE WHEN" if asked.kind in ("yes or no", "choice") else "```sql\nSELECT"


def _on_rows(asked: Question) -> str:
    if whole := named_rows.whole_of_share(asked):
        return f"The whole is WHERE {sql_name(whole.column)} = {sql_text(whole.values[0])}."
    if rows := named_rows.related(asked):
        return f"Use WHERE {rows.condition}."
    if choice := named_rows.choice(asked):
        return f"Use {choice.start}, with {choice.grouping or 'ORDER BY'}, and LIMIT 1."
    return "Compare two subqueries." if asked.kind == "choice" else ""


def _in_words(mention: Mention, asked: Question) -> str:
    column, values = sql_name(mention.column), mention.values
    if mention.table is not asked.table:
        column = f"{sql_name(mention.table.name)}.{column}"
    if mention.is_whole or (len(values) == 1 and len(values[0]) <= MAX_QUOTED_CHARS):
        return f"{column} has {' and '.join(map(sql_text, values[:3]))}"
    return f"{column} has values like {sql_text(f'%{mention.words}%')}"

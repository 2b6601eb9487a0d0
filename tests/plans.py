"""Writes one plan in each format, as a model that follows the instructions would."""

import json
import re
from xml.sax.saxutils import escape

from scripted import block

FORMATS = ["code", "json", "xml", "text"]
TOOL_FORMATS = FORMATS[1:]


def step(tool, **args):
    return {"tool": tool, "args": args}


def written(plan_format, *steps, first=1):
    numbered = list(enumerate(steps, first))
    if plan_format == "json":
        return json.dumps({"plan": [{"step": n, **step} for n, step in numbered]}, indent=1)
    if plan_format == "xml":
        lines = [
            f'<step number="{n}" tool="{step["tool"]}">'
            + "".join(f"<{k}>{escape(_inline(v))}</{k}>" for k, v in step["args"].items())
            + "</step>"
            for n, step in numbered
        ]
        return "\n".join(["<plan>", *lines, "</plan>"])
    if plan_format == "text":
        return "\n".join(
            f"{n}. {step['tool']}: "
            + ", ".join(f"{k} = {_inline(v)}" for k, v in step["args"].items())
            for n, step in numbered
        )
    calls = (
        f"r{n} = {step['tool']}({', '.join(f'{k}={v!r}' for k, v in step['args'].items())})"
        for n, step in numbered
    )
    return block(re.sub(r"'\$(\d+)'", r"r\1", "\n".join(calls)).replace("'df'", "df"))


def _inline(value):
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k}: {_inline(v)}" for k, v in value.items()) + "}"
    is_plain = isinstance(value, str) and re.fullmatch(r"[\w$][\w $:.-]*\w|[=!<>+*/-]+", value)
    return value if is_plain and not re.search(r"  |\w *:\D", value) else json.dumps(value)


def format_of(request):
    system = request["messages"][0]["content"]
    marks = {"code": "<execute_python>", "json": '{"plan"', "xml": "<plan>", "text": "1. tool_name"}
    return next(name for name, mark in marks.items() if mark in system)


def samples(root):
    """Each of the sample questions, with the code and the plan that answer it."""
    lines = (root / "tests/fixtures/sample-plans.jsonl").read_text().splitlines()
    proofs = {proof["id"]: proof for proof in map(json.loads, lines)}
    questions = map(json.loads, (root / "datasets/questions.jsonl").read_text().splitlines())
    return [question | proofs[question["id"]] for question in questions]


def expert(root):
    """A scripted model that plans every sample question rightly, where its format can."""
    known = samples(root)

    def reply(request, question=None):
        asked, plan_format = question or request["messages"][1]["content"], format_of(request)
        sample = next(one for one in known if one["question"] in asked)
        if plan_format == "code":
            return block(sample["code"])
        plan = sample["plan"] or [step("cannot_answer", reason="The tools cannot do this.")]
        return written(plan_format, *plan)

    return reply

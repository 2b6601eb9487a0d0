"""Puts together what each role of a report is given to read."""

import functools
import re
from dataclasses import dataclass

from codeact.agent.prompting.history import History
from codeact.agent.prompts import cut, strategy_prompt
from codeact.agent.workspace import Workspace
from codeact.core.settings.endpoints import host_of
from codeact.core.text import listed
from codeact.kernel.tools import Search
from codeact.records import Finding, ReportState
from codeact.render.parts import output_of
from codeact.workflows.report.drafts import as_markdown
from codeact.workflows.report.request import ReportRequest

MAX_RESULT_CHARS = 3000
MAX_CODE_CHARS = 1500
prompt = functools.partial(strategy_prompt, "report")
"""Renders one part of the report's prompts, by its name."""


@dataclass(frozen=True)
class RoleInputs:
    state: ReportState
    workspace: Workspace
    request: ReportRequest
    search: Search | None

    def instructions(self, role: str) -> str:
        return self.request.prompts.get(role) or prompt(role)

    def for_role(self, role: str, *parts: str, evidence: str = "") -> History:
        """Return a role's first messages. The evidence is cut if the model's context is full."""
        workspace = self.workspace
        # Sample rows would tempt a writer with figures that cannot be cited.
        profile = workspace.profile.text if role in ("planner", "researcher", "reviewer") else ""
        units = [f"{name} in {unit}" for t in workspace.tables for name, unit in t.units.items()]
        data = {"profile": profile, "units": listed(units, 30), "meanings": workspace.meanings}
        history = History(prompt("system", instructions=self.instructions(role), **data))
        topic, outline, today = self.state.topic, self.state.outline, self.state.terms.day
        brief = prompt("brief", topic=topic, outline=outline, today=today)
        history.begin("\n\n".join(filter(None, (brief, evidence, *parts))), topic, 0, evidence)
        return history

    def evidence(self, with_code: bool = False) -> str:
        state = self.state
        sources = [
            {
                "number": number,
                "title": _as_data(source.page.title),
                "host": _as_data(host_of(source.page.url) or source.page.url[:100]),
                "content": _as_data(source.page.content),
            }
            for number, source in state.sources.items()
        ]
        unanswered = []
        for question, found in state.asked.items():
            if found.end.status == "unanswerable":
                unanswered.append(f"{question} {_as_data(found.end.text[:300])}")
            elif found.end.status != "answered":
                unanswered.append(question)
        unanswered += state.open_questions if state.findings else []
        unanswered += [query for query, search in state.searches.items() if not search.pages]
        findings = [_shown(finding, with_code) for finding in state.findings]
        return prompt("evidence", findings=findings, unanswered=unanswered, sources=sources)

    def draft(self) -> str:
        written = next(one.written for one in self.state.rounds[::-1] if one.written)
        return f"<draft>\n{_as_data(as_markdown(written.title, written.passages), False)}\n</draft>"

    def draft_to_judge(self) -> str:
        written, earlier = self.state.rounds[-1].written, self.state.decision
        removed, asked = len(written.removed) if written else 0, earlier and earlier.objections
        return f"{self.draft()}\n\n{prompt('about_the_draft', removed=removed, earlier=asked)}"

    def objections(self) -> str:
        decision = self.state.decision
        return prompt("objected", objections=decision.objections) if decision else ""


def _shown(finding: Finding, with_code: bool) -> dict[str, object]:
    end, cells = finding.found.end, [cell for cell in finding.cells if not cell.error]
    outputs = [output_of(cell) for cell in (cells if end.basis != "computed" else cells[-1:])]
    output = "\n".join(filter(None, outputs))
    results = (_within(text, MAX_RESULT_CHARS) for text in (output, end.text))
    code = _within("\n".join(cell.code for cell in cells), MAX_CODE_CHARS)
    pictures = finding.drawing.pictures if finding.drawing else []
    return {
        "number": finding.number,
        "question": _as_data(finding.found.question),
        "code": _as_data(code) if with_code else "",
        "result": _as_data("\n".join(filter(None, results))),
        "warnings": [*map(_as_data, end.warnings)],
        "charts": [_as_data(picture.caption.split(". ")[0]) for picture in pictures],
    }


def _within(text: str, length: int) -> str:
    return text if len(text) <= length else cut(text, length, "[the rest is cut]")


def _as_data(text: str, is_foreign: bool = True) -> str:
    """Escape text, so that it can neither close the tags around it nor pass for a citation."""
    text = re.sub(r"(?i)<(?=\s*/?\s*(?:finding|page|draft))", r"<\\", text)
    return re.sub(r"(?i)\[((?:cell|source) \d+)\]", r"(\1)", text) if is_foreign else text

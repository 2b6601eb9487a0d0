"""A report's roles, scripted."""

from datetime import date

from roles import Cast
from scripted import block

import codeact
from codeact.core.settings.strategies import REPORT_ROLES

TOPIC = "How did March go?"
BY_DRINK = "What was paid for each drink?"
CODE = (
    "paid = df.groupby('drink')['paid'].sum()\npaid.plot.bar(title='Paid by drink')\n"
    "final_answer(paid)"
)
PAGE = {
    "title": "Prices in 2025",
    "url": "https://prices.example/2025",
    "content": "The Bean Council found that a cup cost 4.85 on average, up 6% in a year.",
}
DRAFT = """# March in brief

## Summary

In all, 13.25 was paid [cell 1].

## Drinks

Latte brought in 7.25 [cell 2]. Tea brought in 2 [cell 2].

[chart: cell 2]

[table: cell 2]
"""
FROM_THE_WEB = "# Prices\n\n## Summary\n\nA cup cost 4.85 [source 1]."
ACCEPT = {"accept": True, "objections": []}
USUAL = {
    "planner": {"title": "March in brief", "sections": ["Drinks"]},
    "researcher": [{"data": [BY_DRINK], "web": []}, {"data": [], "web": []}],
    "analyst": block(CODE),
    "writer": DRAFT,
    "reviewer": {"objections": []},
    "editor": ACCEPT,
}
ROLE_FLAGS = [f"--role={role}={role}" for role in REPORT_ROLES]
DAY = date(2025, 4, 1)


def one_page(query):
    return [PAGE]


def refusing(*objections):
    return {"accept": False, "objections": [*objections]}


class Staff(Cast):
    def say(self, **replies):
        self._model.requests.clear()
        self.script(USUAL | replies)

    def report(self, *files, topic=TOPIC, **options):
        usual = {"base_url": self._model.url, "model": "main", "progress": False}
        roles = {role: role for role in REPORT_ROLES}
        return codeact.report(topic, *files, **{**usual, "roles": roles, **options})

    def from_the_web(self, search=one_page, options=(), **replies):
        """It needs no sandbox, so it is quick."""
        self.say(**{"researcher": {"web": ["cup prices"]}, "writer": FROM_THE_WEB, **replies})
        return self.report(search=search, **dict(options))

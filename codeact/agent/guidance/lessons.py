"""Makes a lesson of each question about one set of tables."""

import re
from collections.abc import Sequence

from codeact.agent.guidance.columns import columns_of, literal
from codeact.agent.guidance.lesson import Lesson
from codeact.agent.guidance.links import link, with_later_filters
from codeact.agent.guidance.sentence import without_instructions
from codeact.core.relative_dates import Period
from codeact.core.table.record import Table

_ADDS = re.compile(
    r"(?i)\W*(?:ok(?:ay)?\W+)?(?:and|but|now|only|just|same|also|then|again|instead|without"
    r"|excluding|(?:what|how) about)\b"
)
_POINTS_BACK = re.compile(
    r"(?i)\b(?:those|these|them|instead|same|(?:of|for|plot|chart) (?:that|it))\b"
)
# A question with one of these cues asks for an operation of its own.
_OWN_OPERATION = {"count", "how", "extreme", "whether", "chart", "share", "measure"}


class Lessons:
    """Makes the lessons of one conversation, in which a question may add to the last."""

    def __init__(self, tables: Sequence[Table], private: bool) -> None:
        self._columns = columns_of(tables, private)
        self._handles = {table.name: f"tables[{literal(table.name)}]" for table in tables}
        self._handles |= {table.name: "df" for table in tables[:1]}
        self._last: str | None = None
        """The last question, with any that it added to."""

    def lesson(self, question: str, periods: Sequence[Period], is_first: bool) -> Lesson | None:
        if not self._columns:
            return None
        lesson = Lesson(link(question, self._columns, periods), self._handles)
        earlier, self._last = self._last, question
        if is_first or not (_ADDS.match(question) or _POINTS_BACK.search(question)):
            return lesson
        # "Now only for March" is the last question again, with another filter.
        is_added = lesson.links.conditions or lesson.intent.group
        if earlier and is_added and not lesson.intent.cues & _OWN_OPERATION:
            self._last = f"{without_instructions(earlier).rstrip(' ?.')}, {question}"
            links = link(self._last, self._columns, periods)
            links = with_later_filters(links, len(self._last) - len(question))
            return Lesson(links, self._handles)
        return Lesson(lesson.links, self._handles, follows_up=True)

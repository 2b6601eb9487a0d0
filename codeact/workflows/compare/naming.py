"""What each combination is called in a report: only by what sets it apart from the others."""

from collections.abc import Sequence

from codeact.workflows.compare.summary import Figures

FACTORS = {"plan_format": "plan formats", "strategy": "strategies", "model": "models"}


class Naming:
    """The first factor that varies gives a combination its name, and the others its group."""

    def __init__(self, results: Sequence[Figures]) -> None:
        self._varied = [name for name in FACTORS if len({r[name] for r in results}) > 1]
        self._first, *self._rest = self._varied or ["plan_format"]
        models = {result["model"] for result in results}
        short = {model: model.rpartition("/")[2] or model for model in models}
        self._short = short if len({*short.values()}) == len(models) else {}
        self.groups: dict[str, list[Figures]] = {}
        for result in results:
            self.groups.setdefault(self.group(result), []).append(result)

    @property
    def title(self) -> str:
        *others, last = [FACTORS[name] for name in self._varied] or [""]
        factors = f"{', '.join(others)} and {last}" if others else last
        return f"{factors.capitalize()} compared" if factors else "Answers and their scores"

    def name(self, entrant: Figures) -> str:
        return self._value(entrant, self._first)

    def group(self, entrant: Figures) -> str:
        return " · ".join(self._value(entrant, factor) for factor in self._rest)

    def _value(self, entrant: Figures, factor: str) -> str:
        value: str = entrant[factor]
        return self._short.get(value, value) if factor == "model" else value

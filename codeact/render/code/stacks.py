"""The keywords with which `codeact.load_stack` gives a table as a question or a replay had it."""

from collections.abc import Mapping

from codeact.core.table.sketch import Fitting, Sketch


def stack_keywords(
    types: Mapping[str, str], sketches: Mapping[str, Sketch], fitting: Fitting, is_totals: bool
) -> str:
    units = {name: one.unit for name, one in sketches.items() if one.unit and not one.labels}
    keywords = {
        "columns": {name: units.get(name, kind) for name, kind in types.items()},
        "match": fitting.matches,
        "totals": is_totals,
    }
    return "".join(f", {name}={value!r}" for name, value in keywords.items() if value)

"""The names and fields here are what users have stored. A change needs a new format version."""

import dataclasses
import json
import shutil
import typing
from pathlib import Path

import pytest

import codeact
from codeact.core.events import Event, Finished, Fleeting, Started
from codeact.core.settings.options import Settings
from codeact.records import Record, read_run
from codeact.records.format import WIRE_NAMES, RunSettings, event_line, parse_event

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").rglob("r*/*.jsonl"))
FIXTURES += sorted((Path(__file__).parents[1] / "fixtures").glob("run-*.jsonl"))

READING = (
    "delimiter encoding header_lines sheets date_order decimal types raw "
    "usual_date_order usual_decimal range keep_totals hidden_rows per_file"
)
FINISHED = (
    "status text value warnings files seconds citations(figure source cell question labels "
    "operands) basis fixed "
    "verified abandoned repeatable notes kinds sandbox"
)
BREAKDOWN = "table statistic what measure unit by part grouping"
FIELDS = {
    "Notice": "text",
    "Loaded": "files(name path sha256 in_folder) tables(name file rows columns format sheet "
    "encoding delimiter header_lines date_order decimal last_dates notes sha256 "
    f"reading({READING}) held source position totals_of members(file sheet) "
    "fitting(matches file_column sheet_column partial is_changed is_unsettled) "
    "sketches(unit distinct quartiles ends first_day labels pattern sign)) libraries "
    f"reading({READING}) is_reread",
    "Replayed": "lines",
    "Started": "question model host sandbox private strategy number is_code keeps_changes day "
    "definitions(kind path text)",
    "Opened": "span parent name kind after model at",
    "Closed": "span seconds failed",
    "Noted": "span text",
    "Prompted": "messages(role content) span",
    "Replied": "text usage(calls prompt_tokens completion_tokens) finish seconds span",
    "Refused": "problem cause span",
    "Planned": "code preface number span",
    "Cell": "code output error",
    "Called": "call(tool given named) value error",
    "Drew": "name base64 caption is_doubted",
    "Reused": "cell line code",
    "Doubted": "doubts sent_back span",
    "RowsNamed": "figures(citation steps tables(table columns count positions query))",
    "Clarified": "question choices reply asker is_assumed",
    "Finished": FINISHED,
    "Commissioned": "day max_revisions is_plain doubts",
    "Outlined": "title sections",
    "Assigned": f"questions queries breakdowns({BREAKDOWN})",
    "Found": f"question title end({FINISHED}) cells evidence constants breakdown({BREAKDOWN})",
    "Searched": "query day pages(title url content) error",
    "Written": "title passages(kind text) removed is_plain",
    "Reviewed": "objections",
    "Decided": "is_accepted objections",
}
FLAT = ("value", "per_file")


def fields_of(kind):
    """The fields' names, with those of a nested record in brackets."""
    names = []
    for name, hint in typing.get_type_hints(kind).items():
        nested = [one for one in (hint, *typing.get_args(hint)) if dataclasses.is_dataclass(one)]
        names.append(f"{name}({fields_of(nested[0])})" if nested and name not in FLAT else name)
    return " ".join(names)


def test_every_stored_event_has_its_fixed_name_and_fields():
    assert set(WIRE_NAMES) == set(typing.get_args(Event)) - set(typing.get_args(Fleeting))
    assert {name: fields_of(kind) for kind, name in WIRE_NAMES.items()} == FIELDS
    assert fields_of(RunSettings) == f"timeout memory reading({READING}) describe stack"


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_every_line_of_a_fixture_is_read_and_written_back_with_nothing_lost(fixture):
    def holds(new, old):
        if isinstance(old, dict):
            return all(key in new and holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    lines, events = fixture.read_text().splitlines()[1:], read_run(fixture).events
    for line, event in zip(lines, events, strict=True):
        assert holds(json.loads(event_line(event)), json.loads(line))
        assert parse_event(event_line(event), 2) == event


def test_an_unknown_event_is_refused_by_name(root):
    text = (root / "tests/fixtures/run-v1.jsonl").read_text()
    Path("run.jsonl").write_text(text + '{"event": "Merged"}')
    with pytest.raises(codeact.InputError, match=r"does not know \(Merged\). Upgrade"):
        read_run("run.jsonl")


def test_a_resumed_run_of_version_1_becomes_a_whole_run_of_version_2(root, tmp_path):
    path = Path(shutil.copy(root / "tests/fixtures/run-v1-conversation.jsonl", "talk.jsonl"))
    before, earlier = path.read_bytes(), read_run(path)
    (scratch := tmp_path / "scratch").mkdir()
    record = Record(scratch, Settings(timeout=5, keep=False), print, path, earlier)
    assert path.read_bytes() == before

    later = [Started("More?", "m", None, "none", False), Finished("answered", "No.")]
    for event in later:
        record(event)
    run = read_run(path)
    assert json.loads(path.read_text().splitlines()[0])["version"] == 2
    assert (run.events, run.settings) == ([*earlier.events, *later], earlier.settings)
    kept = [question.started.keeps_changes for question in run.questions]
    assert kept == [True] * len(earlier.questions) + [False]
    assert [file.name for file in tmp_path.glob("*.jsonl")] == ["talk.jsonl"]

"""The definitions in force: the file that the page edits, and any others."""

from collections.abc import Sequence

from codeact.agent.workspace import Workspace
from codeact.apps.web.folders import uploads_folder, web_folder
from codeact.apps.web.views.blocks import Json, code_view
from codeact.core.events import DefinitionsFile
from codeact.records import Transcript
from codeact.records.definitions import Definitions, Example, split_at_examples


def definitions_view(workspace: Workspace, transcripts: Sequence[Transcript]) -> Json:
    files, tables = workspace.definition_files, workspace.tables
    every, target, text = files.read(tables), files.target(tables), files.text(tables)
    own = Definitions((DefinitionsFile("house", str(target), text),))
    return {
        "text": split_at_examples(text)[0],
        "place": "uploaded" if target.is_relative_to(uploads_folder()) else str(target),
        "isShared": target.parent == web_folder(),
        "fiscalYear": every.fiscal_year and every.fiscal_year.in_words,
        "examples": [
            {"question": one.question, "code": code_view(one.code)} for one in own.examples
        ],
        "others": [{"path": one.path, "text": one.text} for one in every.files if one.text != text],
        "approved": [
            number
            for number, transcript in enumerate(transcripts, 1)
            if any(_is_from(example, transcript) for example in every.examples)
        ],
    }


def _is_from(example: Example, transcript: Transcript) -> bool:
    """Whether an example has a turn's question, with any reply after it, and its last code."""
    cells = [cell for cell in transcript.cells if cell.stands]
    if not (cells and transcript.started):
        return False
    is_its_question = example.question.startswith(" ".join(transcript.started.question.split()))
    return is_its_question and cells[-1].code.strip() in example.code

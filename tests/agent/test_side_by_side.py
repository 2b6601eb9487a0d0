"""Several conversations in one process, as a server holds them."""

import asyncio
import io
import threading
from pathlib import Path

import pytest
from scripted import Scripted, block

import codeact
from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources
from codeact.core.events import Cell, Finished, Planned, Started
from codeact.core.settings.options import Settings
from codeact.core.threads import blocking
from codeact.tables.open import Loader

WRITES = block("df.to_csv('out/rows.csv')\nfinal_answer(len(df))")


@pytest.fixture
def opened(any_sandbox):
    def opened(source, model, **setup):
        settings = Settings("named", model.url, sandbox=any_sandbox, keep=False)
        return Conversation.open(Sources([source]), Setup(settings, Strategy("act"), **setup))

    return opened


def test_one_conversation_answers_while_another_waits_for_its_file_and_its_user(
    opened, model, sales
):
    is_reading, may_read = threading.Event(), threading.Event()

    class SlowUpload(io.BytesIO):
        def read(self, *size):
            is_reading.set()
            assert may_read.wait(120)
            return super().read(*size)

    async def both():
        is_asking, may_run = asyncio.Event(), asyncio.Event()

        async def confirm(code):
            is_asking.set()
            await may_run.wait()
            return code

        upload = SlowUpload(b"drink,paid\nTea,2\n")
        opening = asyncio.create_task(opened(upload, other, confirm=confirm, out_dir=Path("slow")))
        await asyncio.to_thread(is_reading.wait)
        quick = await opened(sales, model, out_dir=Path("quick"))
        ends = [(await quick.ask("How many?")).end]
        assert not opening.done()
        may_read.set()
        slow = await opening
        asking = asyncio.create_task(slow.ask("How many?"))
        await is_asking.wait()
        ends.append((await quick.ask("How many?")).end)
        assert not asking.done()
        await quick.close()
        may_run.set()
        ends.append((await asking).end)
        await slow.close()
        return ends

    other = Scripted()
    other.says(WRITES)
    model.says(WRITES)
    try:
        ends = blocking(both())
    finally:
        other.close()
    assert [end.value for end in ends] == [4, 4, 1]
    assert [Path(end.files[0]).parent.name for end in ends] == ["quick", "quick", "slow"]
    assert "Mocha" not in Path("slow/rows.csv").read_text() and not Path("out").exists()


def test_events_stream_and_closing_the_stream_stops_the_question(opened, model, sales):
    async def streamed():
        conversation = await opened(sales, model)
        model.says(block("df = df.head(1)\nkeep_table('df', df)"), block("while True: pass"))
        stream = conversation.stream("Keep one.")
        async for event in stream:
            if isinstance(event, Planned) and event.number == 2:
                break
        await stream.aclose()
        model.says(block("final_answer(len(df))"))
        events = [event async for event in conversation.stream("How many?")]
        await conversation.close()
        return events

    events = blocking(streamed())
    milestones = [Started, Planned, Cell, Finished]
    assert [type(event) for event in events if type(event) in milestones] == milestones
    assert events[-1].value == 4


def test_the_loader_is_closed_when_the_tables_are_refused(ask, model, sales, monkeypatch):
    model.says(block("final_answer(df.paid.sum())"))
    ask(save="run.jsonl")
    closed, close = [], Loader.close
    monkeypatch.setattr(Loader, "close", lambda self: closed.append(close(self)))
    sales.write_text("other,columns\n1,2\n")
    for use in (codeact.replay, lambda run: codeact.Analyst(resume=run)):
        closed.clear()
        with pytest.raises(codeact.InputError, match="lacks the columns"):
            use("run.jsonl")
        assert closed

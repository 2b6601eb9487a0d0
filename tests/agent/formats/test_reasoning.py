"""A draft inside reasoning never runs, in any plan format, however late its closing mark comes."""

import asyncio

import pytest
from plans import step, written
from scripted import block

from codeact.agent.formats import FORMATS, reasoning
from codeact.agent.formats.actions import Code, Steps
from codeact.agent.formats.toolbox import Toolbox
from codeact.models import reply as replies
from codeact.models.model import Chunk, ModelProfile, Request

pytestmark = pytest.mark.parametrize("name", FORMATS)
MUSING = "\nBut that counts the rows, and the question asks for a sum."


class Streaming:
    """Its script holds texts, and numbers for pauses in seconds."""

    name = host = "streaming"

    def __init__(self, script, finish, profile):
        self.script, self.finish, self.profile = script, finish, profile
        self.has_finished = False

    async def stream(self, request):
        for part in self.script:
            if isinstance(part, str):
                for start in range(0, len(part), 50):
                    yield Chunk(part[start : start + 50])
            else:
                await asyncio.sleep(part)
        self.has_finished = True
        yield Chunk(finish=self.finish)


def plan(name, answer):
    if name == "code":
        return block(f"final_answer({answer!r})")
    return written(name, step("final_answer", value=answer))


def read(name, *script, finish="stop", budget=10**6, marks_reasoning=False):
    """Return the text of the plan that would run, and whether the reply was read to its end."""
    form = FORMATS[name](Toolbox("extended", [], ["sales"]))
    model = Streaming(script, finish, ModelProfile(marks_reasoning=marks_reasoning))
    reply = asyncio.run(
        replies.read_reply(model, Request([]), form.draft, lambda n: n < budget, lambda _: None)
    )
    action = form.parse(reply.text, reply.truncated)
    return action.text if isinstance(action, Code | Steps) else None, model.has_finished


@pytest.mark.parametrize("preface", ["", "Perhaps:\n", "Let me think. " * 30 + "\n"])
@pytest.mark.parametrize("sequel", ["", "\n<output>4</output>" + MUSING * 9, MUSING * 600])
@pytest.mark.parametrize("mark", ["</think>", "[/THINK]"])
def test_a_late_closing_mark(name, preface, sequel, mark):
    text, _ = read(name, preface, plan(name, "draft"), sequel, f"{mark}\n", plan(name, "real"))
    assert "real" in text and "draft" not in text


def test_a_pause_before_the_closing_mark(name, monkeypatch):
    monkeypatch.setattr(replies, "LINGER_SECONDS", 0.01)
    script = ["Perhaps:\n", plan(name, "draft"), MUSING, 0.1, "</think>\n", plan(name, "real")]
    assert "real" in read(name, *script)[0]
    monkeypatch.setattr(replies, "PAUSE_SECONDS", 0.01)
    assert read(name, *script) == (None, False)


@pytest.mark.parametrize("cut", [{"finish": "length"}, {"budget": 500}])
def test_a_reply_that_is_cut_runs_only_a_plan_that_can_be_no_draft(name, cut):
    wanted, sequel = plan(name, "it"), MUSING * 100
    assert read(name, "Perhaps:\n", wanted, sequel, **cut)[0] is None
    assert read(name, "Hmm. " * 50, "\n", wanted, "\n<output>4", sequel, **cut)[0] is None
    assert read(name, wanted, sequel, **cut)[0]
    assert read(name, "Here:\n", wanted, "\n<output>4", sequel, **cut)[0]
    assert read(name, "Hmm.</think>Here:\n", wanted, sequel, **cut)[0]


def test_a_fenced_draft_in_a_reply_that_is_cut(name):
    assert read(name, "Perhaps:\n```python\nf(x)\n```", MUSING, finish="length")[0] is None


def test_a_draft_that_was_left_unfinished(name):
    unfinished = plan(name, "draft").partition("draft")[0]
    text, _ = read(
        name, "Perhaps:\n", unfinished, "\nNo, it's wrong.</think>\n", plan(name, "real")
    )
    assert "real" in text and "wrong" not in text


def test_a_closing_mark_in_a_string_is_data(name):
    assert "think" in read(name, plan(name, "a, </think> b"))[0]


def test_a_reply_is_not_read_on_once_its_plan_is_sure(name, monkeypatch):
    wanted, sequel = plan(name, "it"), MUSING * 100
    assert read(name, "Here:\n", wanted, sequel)[1]
    early = [
        read(name, "Hmm.</think>Here:\n", wanted, sequel),
        read(name, "Here:\n", wanted, sequel, marks_reasoning=True),
    ]
    monkeypatch.setattr(reasoning, "RUNAWAY_CHARS", 2000)
    early.append(read(name, "Here:\n", wanted, sequel))
    assert [(bool(text), has_finished) for text, has_finished in early] == [(True, False)] * 3
    assert read(name, "Hmm. " * 50, "\n", wanted, sequel)[1]

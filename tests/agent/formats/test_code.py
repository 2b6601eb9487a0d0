import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeact.agent.formats.actions import Code, Prose, Unusable
from codeact.agent.formats.code import CodeFormat
from codeact.models.model import Chunk, ModelProfile, Request
from codeact.models.reply import read_reply

FORMAT = CodeFormat()
OPEN, CLOSE = "<execute_python>", "</execute_python>"

REPLIES = [
    (f"First.\n{OPEN}\nx\n{CLOSE}\nOutput: 3", Code("x", "First.")),
    ("<execute>x</execute>", Code("x")),
    (f"{OPEN}\nx\n", Code("x")),
    ("So:\n```python\nx\n```\nIt prints 3.\n```python\ny\n```", Code("x", "So:", has_more=True)),
    (f"```python\ny\n```\n{OPEN}x{CLOSE}", Code("x", "```python\ny\n```")),
    (f"{OPEN}\n```python\nx\n```\n{CLOSE}", Code("x")),
    (f"{OPEN}```python\nx\n```{CLOSE}", Code("x")),
    (f"```xml\n{OPEN}\nx\n{CLOSE}\n```", Code("x")),
    (f"{OPEN}\r\n    if x:\r\n        y\r\n{CLOSE}", Code("if x:\n    y")),
    (f"{OPEN}print('{CLOSE}'){CLOSE}", Code(f"print('{CLOSE}')")),
    (f'{OPEN}"""\n{CLOSE}\n"""{CLOSE}', Code(f'"""\n{CLOSE}\n"""')),
    (f"{OPEN}x  # it's done{CLOSE}", Code("x  # it's done")),
    (f"{OPEN}print('x){CLOSE}", Code("print('x)")),
    (f"{OPEN}x = '<think>'{CLOSE}", Code("x = '<think>'")),
    (f"<think>{OPEN}draft{CLOSE}</think>{OPEN}x{CLOSE}", Code("x")),
    (f"musing</think>{OPEN}x{CLOSE}", Code("x")),
    ("<think>```python\ndraft\n```</think>It is 3.", Prose("It is 3.")),
    (f"I use `{OPEN}` tags.\n{OPEN}x{CLOSE}", Code("x", f"I use `{OPEN}` tags.")),
    (f"I use {OPEN} for it.\n{OPEN}x{CLOSE}", Code("x", f"I use {OPEN} for it.")),
    (f"{OPEN}x{CLOSE}\nAnd then:\n{OPEN}y{CLOSE}", Code("x", has_more=True)),
    (f"{OPEN}{CLOSE} it is.\n{OPEN}x{CLOSE}", Code("x", f"{OPEN}{CLOSE} it is.")),
    (f"Perhaps {OPEN}draft{CLOSE}? {'No. ' * 50}</think>{OPEN}x{CLOSE}", Code("x")),
    (f"Perhaps {OPEN}draft{CLOSE}? No.</think>It is 3.", Prose("It is 3.")),
    (f"{OPEN}x{CLOSE}<think>{OPEN}draft{CLOSE}</think>", Code("x")),
    (f"[THINK]{OPEN}draft{CLOSE}[/THINK]{OPEN}x{CLOSE}", Code("x")),
    (f"<reasoning>{OPEN}draft{CLOSE}</reasoning>{OPEN}x{CLOSE}", Code("x")),
    (f"{OPEN}\nFirst:\n```py\nx\n```\nThen:\n  ```\n  y\n  ```\n{CLOSE}", Code("x\ny")),
    (f"{OPEN}\nx\n```\n{CLOSE}", Code("x")),
    (f"{OPEN}\n# plan\n  x = '''\na\n'''\n  y\n{CLOSE}", Code("# plan\nx = '''\na\n'''\ny")),
    (f"{OPEN}x = 1\n    y = 2\n    {CLOSE}", Code("x = 1\ny = 2")),
    (f"{OPEN}if x:\n    y\n{CLOSE}", Code("if x:\n    y")),
    (f"{OPEN} x = 1\ny = 2{CLOSE}", Code("x = 1\ny = 2")),
    ("```python\r\nx = '''\r\n```\r\n'''\r\n```\r\n", Code("x = '''\n```\n'''")),
    (f'<execute_python lang="python">x{CLOSE}', Code("x")),
    (f"{OPEN}\nx = 1\n```python\ny\n```\n{CLOSE}", Code("x = 1\ny")),
    (f"{OPEN}\nf(x)\n```\nThat is it.\n{CLOSE}", Code("f(x)")),
    (
        f"Take <reasoning>, not `<think>`.{OPEN}x{CLOSE}",
        Code("x", "Take <reasoning>, not `<think>`."),
    ),
    (f"{'Hmm. ' * 50}{OPEN}draft{CLOSE}\nOutput: {'no ' * 99}</think>{OPEN}x{CLOSE}", Code("x")),
    (f"<thought>{OPEN}draft{CLOSE}</thought>{OPEN}x{CLOSE}", Code("x")),
    (f"As `{OPEN}f(){CLOSE}`:\n{OPEN}x{CLOSE}", Code("x", f"As `{OPEN}f(){CLOSE}`:")),
    (f"In {OPEN} and {CLOSE}:\n{OPEN}x{CLOSE}", Code("x", f"In {OPEN} and {CLOSE}:")),
    (f"With {OPEN}, it's: {OPEN}x{CLOSE}", Code("x", f"With {OPEN}, it's:")),
    (f"It is 3, so no {OPEN} is needed.", Prose(f"It is 3, so no {OPEN} is needed.")),
    (f"I run {OPEN} f(x) {CLOSE}", Code("f(x)", "I run")),
    (f"```python\nx\n```\nI can put it in {OPEN} if you like.", Code("x")),
    (f"{OPEN}\nf(x)\n<output>9</output>\n{OPEN}y{CLOSE}", Code("f(x)", has_more=True)),
    (f"{OPEN}\nf(x)\n{OPEN}", Code("f(x)")),
    (f"{OPEN}\n```python\nx\n```\n```output\n9\n```\n{CLOSE}", Code("x")),
    (f"{OPEN}```f(x)```{CLOSE}", Code("f(x)")),
    (f"{OPEN}x = (a\n  .b)\nif x:\n  y\n{CLOSE}", Code("x = (a\n  .b)\nif x:\n  y")),
    (f"Let me check: `{OPEN}f(x){CLOSE}`", Code("f(x)", "Let me check:")),
    (f"I look {OPEN} df.columns {CLOSE}", Code("df.columns", "I look")),
    ("```python\nif (a\n    and b):\n    y\n```", Code("if (a\n    and b):\n    y")),
    ("Totals:\n```\na 3\n```", Prose("Totals:\n```\na 3\n```")),
]


@pytest.mark.parametrize(("reply", "action"), REPLIES)
def test_replies(reply, action):
    assert FORMAT.parse(reply, truncated=False) == action


@pytest.mark.parametrize(
    ("reply", "truncated", "problem"),
    [
        (f"{OPEN}\nx = 1", True, "length limit part-way"),
        ("```python\nx = 1", True, "length limit part-way"),
        ("The answer is 12", True, "length limit part-way"),
        ("", True, "before it said anything"),
        (f"{'Hmm. ' * 50}{OPEN}draft{CLOSE} Wait, no, becau", True, "length limit part-way"),
        ("  ", False, "no code and no answer"),
        ("```\nfinal_answer(len(df))\n```", False, "stood outside <execute_python> tags"),
        (f"{OPEN}{CLOSE}", False, "no code and no answer"),
        (f"<think>{OPEN}draft{CLOSE}", False, "no code and no answer"),
    ],
)
def test_the_model_is_told_why_a_reply_is_unusable(reply, truncated, problem):
    action = FORMAT.parse(reply, truncated)
    assert isinstance(action, Unusable)
    assert problem in action.problem


MARKS = [OPEN, CLOSE, "<think>", "</think>", "```python\n", "```", "'", '"""', "#", "\\"]
FILLERS = ["\n", "\r\n", "    ", "x", "`", " tags", "Output:", "and on " * 30]
SOUP = st.lists(st.sampled_from(MARKS + FILLERS) | st.text(max_size=3), max_size=16).map("".join)


class Streaming:
    name = host = "streaming"
    profile = ModelProfile()

    def __init__(self, chunks):
        self.chunks = chunks

    async def stream(self, messages):
        for text in self.chunks:
            yield Chunk(text)
        yield Chunk(finish="stop")


def streamed(chunks, draft=FORMAT.draft):
    reply = asyncio.run(
        read_reply(Streaming(chunks), Request([]), draft, lambda _: True, lambda event: None)
    )
    return FORMAT.parse(reply.text, reply.truncated)


@settings(max_examples=150)
@given(SOUP, SOUP, SOUP, st.lists(st.integers(0, 900)))
def test_a_reply_parses_the_same_however_its_stream_is_cut(before, inside, after, cuts):
    for reply in (before, before + OPEN + inside + CLOSE + after + "and on " * 40 + before):
        whole = FORMAT.parse(reply, truncated=False)
        FORMAT.parse(reply, truncated=True)
        ends = sorted(cuts)
        assert streamed(reply[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True)) == whole
        assert streamed(reply) == whole


@pytest.mark.parametrize(("reply", "action"), REPLIES)
def test_replies_a_character_at_a_time(reply, action):
    assert streamed(reply) == action


@given(
    text=SOUP,
    preface=st.sampled_from(["", "Here it's:\n", f"<think>{OPEN}draft{CLOSE}</think>"]),
    wrapping=st.sampled_from(
        [
            [OPEN, "{}", CLOSE],
            [OPEN, "```python", "{}", "```", CLOSE],
            ["```xml", OPEN, "{}", CLOSE, "```"],
            ["```python", "{}", "```"],
        ]
    ),
    margin=st.sampled_from(["", "  ", "\t"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_code_survives_any_wrapping_margin_and_line_end(text, preface, wrapping, margin, line_end):
    code = f"# it's a plan\nif x:\n    print({text!r})"
    lines = "\n".join(wrapping).replace("{}", code).split("\n")
    reply = preface + line_end.join(margin + line for line in lines)
    assert FORMAT.parse(reply, truncated=False).code == code
    assert FORMAT.parse(Code(code).text, truncated=False) == Code(code)


def test_a_long_reply_is_not_parsed_again_for_each_chunk():
    lengths = []

    def draft(text):
        lengths.append(len(text))
        return FORMAT.draft(text)

    assert streamed(["<think>", *["Hmm. "] * 40_000, f"</think>{OPEN}x{CLOSE}"], draft) == Code("x")
    assert sum(lengths) < 100 * 200_000

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.actions import Code, Prose, Unusable
from codeact.formats.code import CodeFormat

FORMAT = CodeFormat()
OPEN, CLOSE = "<execute_python>", "</execute_python>"

REPLIES = [
    (f"First.\n{OPEN}\nx\n{CLOSE}\nOutput: 3", Code("x", "First.")),
    ("<execute>x</execute>", Code("x")),
    (f"{OPEN}\nx\n", Code("x")),
    ("So:\n```python\nx\n```\nIt prints 3.\n```python\ny\n```", Code("x", "So:")),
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
    (f"I use {OPEN} for it.\n{OPEN}x{CLOSE}", Code("x", "I use")),
    ("Totals:\n```\na 3\n```", Prose("Totals:\n```\na 3\n```")),
]


@pytest.mark.parametrize(("reply", "action"), REPLIES)
def test_replies(reply, action):
    assert FORMAT.parse(reply, truncated=False) == action


@pytest.mark.parametrize(
    ("reply", "truncated"),
    [
        (f"{OPEN}\nx = 1", True),
        ("```python\nx = 1", True),
        ("The answer is 12", True),
        ("", True),
        ("  ", False),
        ("```\nfinal_answer(len(df))\n```", False),
        (f"{OPEN}{CLOSE}", False),
        (f"<think>{OPEN}draft{CLOSE}", False),
    ],
)
def test_unusable_replies(reply, truncated):
    assert isinstance(FORMAT.parse(reply, truncated), Unusable)


PIECES = [
    OPEN,
    CLOSE,
    "<think>",
    "</think>",
    "```python\n",
    "```",
    "'",
    '"""',
    "#",
    "\\",
    "\n",
    "x",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_a_reply_parses_the_same_wherever_its_stream_is_cut(tail):
    for reply in (tail, OPEN + tail + CLOSE + tail):
        whole = FORMAT.parse(reply, truncated=False)
        for end in range(len(reply) + 1):
            if FORMAT.draft(reply[:end])[1]:
                assert FORMAT.parse(reply[:end], truncated=False) == whole


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_string_literal_survives(text):
    action = Code(f"print({text!r})")
    assert FORMAT.parse(FORMAT.write(action), truncated=False) == action

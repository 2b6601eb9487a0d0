"""A whole question beside a plain pandas script, smolagents and LangChain, with an instant model.

Usage: python benchmarks/speed.py [FOLDER [PART...]]. FOLDER keeps the peers' environments and the
generated files between runs. The parts are small, large, warm, help, tokens and past-memory.
"""

import functools
import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from racing.past_memory import past_memory
from racing.sales import SAMPLE, write_sales
from racing.track import CODEACT, HERE, Runner, Track, environment, hardware, row

from codeact import SandboxError
from codeact.kernel.launchers.docker import Docker

QUESTION = "Which month had the highest sales of hot chocolate?"
CODE = """chosen = df[df["coffee_name"] == "Hot Chocolate"]
result = int(chosen.groupby(chosen["date"].dt.month)["money"].sum().idxmax())"""
ROWS = 5_000_000
PEERS = {
    "smolagents": ["smolagents[openai]"],
    "langchain": ["langchain-experimental", "langchain-openai", "tabulate"],
}


@functools.cache
def _peer(folder: Path, name: str) -> Path:
    """Return a peer's interpreter, with the same pandas and pyarrow as the plain script."""
    same = (f"{library}=={version(library)}" for library in ("pandas", "pyarrow"))
    return environment(folder / name, *PEERS[name], *same)


def _field(track: Track, path: Path) -> dict[str, Runner]:
    floor = [sys.executable, str(HERE / "floor.py"), str(path), CODE]
    answer = track.output(floor)
    peers = {
        name: Runner([_peer(track.folder, name), HERE / f"with_{name}.py", path, QUESTION], answer)
        for name in PEERS
    }
    ours = Runner(track.ask(QUESTION, path), answer, track.forget)
    return {"floor": Runner(floor, answer), "codeact": ours, **peers}


def _against_the_floor(title: str, figures: dict[str, float], unit: str = "s") -> None:
    ratios = (figures[name] / figures["floor"] for name in ("codeact", *PEERS))
    row(title, f"plain pandas, {figures['floor']:.3g} {unit}", *ratios)


def small(track: Track) -> None:
    field = _field(track, SAMPLE)
    try:
        Docker().prepare(lambda _: None)
    except SandboxError as error:
        print(error, file=sys.stderr)
    else:
        field["docker"] = Runner(
            track.ask(QUESTION, SAMPLE, sandbox="docker"), field["floor"].answer
        )
    seconds = track.seconds(field, 9)
    _against_the_floor("First question, 3,600 rows, bubblewrap", seconds)
    if "docker" in seconds:
        _against_the_floor("The same in Docker", seconds | {"codeact": seconds["docker"]})


def large(track: Track) -> None:
    path, tenth = (write_sales(track.folder / f"{n}.csv", n) for n in (ROWS, ROWS // 10))
    field = _field(track, path)
    peaks = {name: track.peak(runner) / 2**30 for name, runner in field.items()}
    field["again"] = Runner(field["codeact"].command, field["codeact"].answer)
    field["tenth"] = _field(track, tenth)["codeact"]
    seconds = track.seconds(field, 7)
    _against_the_floor("First question, 5 million rows", seconds)
    _against_the_floor("Its peak memory", peaks, "GB")
    row("The same file again", "the same script", seconds["again"] / seconds["floor"], "", "")
    row("Ten times the rows", "500,000 rows", seconds["codeact"] / seconds["tenth"], "", "")


def warm(track: Track) -> None:
    printed = track.output([sys.executable, HERE / "follow_up.py", SAMPLE, QUESTION, CODE])
    ours, bare = map(float, printed.split())
    row("A follow-up", f"its cell in a bare kernel, {bare * 1000:.1f} ms", ours / bare, "", "")


def help_page(track: Track) -> None:
    field = {"bare": Runner([sys.executable, "-c", "pass"]), "help": Runner([CODEACT, "--help"])}
    seconds = track.seconds(field, 31)
    floor = f"`python -c pass`, {seconds['bare'] * 1000:.0f} ms"
    row("`codeact --help`", floor, seconds["help"] / seconds["bare"], "", "")


def tokens(track: Track) -> None:
    counter = [environment(track.folder / "tokenizers", "tokenizers"), HERE / "tokens.py"]
    counts = []
    for runner in [*_field(track, SAMPLE).values()][1:]:
        track.model.prompts.clear()
        track.output(runner.command)
        chats = [*map(_as_text, track.model.prompts)]
        sent = sum(int(track.output([*counter, chat])) for chat in chats)
        counts.append(f"{sent:,} in {len(chats)}")
    row("Prompt tokens, in so many calls", "", *counts)


def _as_text(messages: list[dict[str, object]]) -> str:
    def text(content: object) -> str:
        return "".join(p["text"] for p in content) if isinstance(content, list) else str(content)

    return json.dumps([{"role": m["role"], "content": text(m["content"] or "")} for m in messages])


PARTS = {
    "small": small,
    "large": large,
    "warm": warm,
    "help": help_page,
    "tokens": tokens,
    "past-memory": past_memory,
}


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(arguments[0] if arguments else temporary).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        track = Track(folder)
        print(f"{hardware()}\n")
        row("Measure", "Against", "codeact", "smolagents", "LangChain")
        row(*["---"] * 5)
        for part in arguments[1:] or PARTS:
            track.model.code = CODE
            PARTS[part](track)


if __name__ == "__main__":
    main(sys.argv[1:])

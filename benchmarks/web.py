"""The web app's size and speed. The model is scripted and instant; all else is real.

Usage: python benchmarks/web.py
"""

import gzip
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from racing.model import InstantModel
from racing.sales import SAMPLE, write_sales
from web_client import Client, Watcher, started

import codeact
from codeact.apps.web.app import STATIC

ROWS = 5_000_000
FEW_ANSWERS, MANY_ANSWERS = 10, 200
QUESTION = "How much did each drink bring in?"
CODE = "result = df.groupby('coffee_name')['money'].sum()"
PAGES: dict[str, dict[str, object]] = {
    "As in the file": {},
    "Sorted by a number": {"sort": "money", "descending": True},
    "Sorted by a text": {"sort": "card"},
    "Filtered by a range": {"filters": [{"column": "money", "least": "3.5"}]},
    "Filtered by a text": {"filters": [{"column": "coffee_name", "contains": "latte"}]},
}
FRAMES = """async (act) => {
    const thread = document.querySelector(".thread"), box = document.querySelector("textarea");
    const times = [];
    for (let at = 0; at < 200; at++) {
        const began = performance.now();
        if (act === "scrolling") thread.scrollTop += at % 100 < 50 ? -40 : 40;
        else { box.value += "a "; box.dispatchEvent(new Event("input", {bubbles: true})); }
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - began);
    }
    return times;
}"""


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def first_conversation(client: Client) -> Watcher:
    return Watcher(client, client.http.get("/watch").json()["app"]["first"])


def measure_pages(folder: Path, options: list[str]) -> None:
    """Time whole requests, each time with an arrangement that the server has yet to work out."""
    with started(write_sales(folder / "sales.csv", ROWS), *options) as address:
        talk = first_conversation(Client(address))
        talk.post("/run", text="pass")  # The sandbox's start would compete for the cores.
        talk.finish()
        times: dict[str, list[list[float]]] = {name: [] for name in PAGES}
        for _ in range(5):
            for name, how in PAGES.items():
                page = partial(talk.post, "/rows", table="sales", **how)
                starts = (0, 100, 1_000_000, 500_000)
                times[name].append([milliseconds(partial(page, start=at)) for at in starts])
    print("\n| Page of 5 million rows, ms | First | Next | First far down | Then any |")
    for name, rounds in times.items():
        medians = (f"{statistics.median(some):.0f}" for some in zip(*rounds, strict=True))
        print(f"| {name} | {' | '.join(medians)} |")


def measure_follow_ups(talk: Watcher, url: str) -> None:
    ours, shell = [], []
    with codeact.Analyst(
        SAMPLE, base_url=url, model="codeact", sandbox="bubblewrap", progress=False
    ) as analyst:
        for _ in range(40):
            ours.append(milliseconds(lambda: talk.ask(QUESTION)))
            shell.append(milliseconds(lambda: analyst.ask(QUESTION)))
    web, base = statistics.median(ours[1:]), statistics.median(shell[1:])
    print(f"\nA follow-up takes {web:.0f} ms, {web / base:.2f} times {base:.0f} ms with no server.")


def measure_page(browser: Browser, talk: Watcher, answers: int) -> None:
    while len(talk.turns) < answers:
        assert talk.ask(QUESTION)["answer"]["status"] == "answered"
    page = browser.new_page()

    def opened() -> None:
        page.goto(f"{talk.client.address}#/c/{talk.id}")
        page.locator(".answer").nth(answers - 1).wait_for()

    def answered() -> None:
        page.get_by_label("Your question").press("Enter")
        page.locator(".answer").nth(answers).wait_for()

    figures = [f"opens in {milliseconds(opened):.0f} ms"]
    for act in ("scrolling", "typing"):
        slow = statistics.quantiles(page.evaluate(FRAMES, act), n=20)[-1]
        figures.append(f"95% of frames within {slow:.0f} ms while {act}")
    page.get_by_label("Your question").fill(QUESTION)
    figures.append(f"the next answer shows in {milliseconds(answered):.0f} ms")
    print(f"{answers} answers: {'; '.join(figures)}.")
    page.close()
    talk.finish()


def main() -> None:
    size = sum(len(gzip.compress(script.read_bytes())) for script in STATIC.glob("*.js"))
    print(f"All scripts take {size / 1000:.0f} kB, compressed.")
    model = InstantModel()
    model.code = CODE
    options = ["--base-url", model.url, "--model", "codeact", "--sandbox", "bubblewrap"]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("STATE", "CACHE", "CONFIG")})
        with started(SAMPLE, *options) as address:
            talk = first_conversation(Client(address))
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                for answers in (FEW_ANSWERS, MANY_ANSWERS):
                    measure_page(browser, talk, answers)
            measure_follow_ups(talk.client.begin({SAMPLE.name: SAMPLE.read_bytes()}), model.url)
        measure_pages(Path(folder), options)


if __name__ == "__main__":
    main()

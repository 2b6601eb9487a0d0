import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from plans import FORMATS, step, written
from roles import Cast
from scripted import block

import codeact
from codeact.kernel.tools import Search, search
from codeact.kernel.tools.search import SearchFailed

RESULT = {"title": "Rates", "url": "https://r.example/a", "content": "It is 4.85.", "score": 0.8}
FOUND = 200, {"query": "q", "answer": None, "images": [], "results": [RESULT], "response_time": 1}
PAGES = [{key: RESULT[key] for key in ("title", "url", "content")}]


def refusal(status, words):
    return status, {"detail": {"error": words}}


@pytest.fixture
def tavily(monkeypatch):
    """Set `replies`, as Tavily's reference has them; the last repeats. None hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            if reply := server.replies.pop(0) if server.replies[1:] else server.replies[0]:
                self.send_response(reply[0])
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.replies, server.requests = [FOUND], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret")
    monkeypatch.setenv("TAVILY_BASE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(search, "WAITS", (0, 0))
    yield server
    server.shutdown()
    server.server_close()


def test_tavily_gets_the_query_and_the_key(tavily):
    assert Search("tavily").search(" rates ") == PAGES
    assert tavily.requests == [
        ("/search", "Bearer tvly-secret", {"query": "rates", "max_results": 4})
    ]


@pytest.mark.parametrize("fault", [refusal(429, "Too many"), refusal(500, "Oops"), None])
def test_a_rate_limit_or_an_outage_is_tried_again_but_not_for_ever(tavily, fault):
    tavily.replies = [fault, fault, FOUND, fault]
    assert Search("tavily").search("rates") == PAGES
    with pytest.raises(SearchFailed, match="Tavily: "):
        Search("tavily").search("rates")
    assert len(tavily.requests) == 6


@pytest.mark.parametrize("status", [400, 401, 432, 433])
def test_a_refusal_is_told_at_once_and_without_the_key(tavily, status):
    tavily.replies = [refusal(status, "No, tvly-secret")]
    with pytest.raises(SearchFailed, match=r"^Tavily: No, …$"):
        Search("tavily").search("rates")
    assert len(tavily.requests) == 1


def test_results_are_cut_to_size_and_made_printable():
    async def many(query):
        empty = RESULT | {"content": " "}
        return [empty, *[RESULT | {"title": None, "content": "\x1b " + "12345 " * 500}] * 9]

    pages = Search(many).search("q")
    assert len(pages) == 4 and pages[0]["title"] == RESULT["url"]
    assert pages[0]["content"].startswith("\\x1b") and pages[0]["content"].endswith(" 12345 …")
    with pytest.raises(SearchFailed, match="400 characters"):
        Search(many).search("q" * 401)


def test_it_is_off_unless_asked_for(tavily, ask, model):
    model.says(block("print(search('rates'))"), block("final_answer(len(df))"))
    assert "NameError" in ask().cells[0].error and not tavily.requests


@pytest.mark.parametrize("plan_format", FORMATS)
def test_every_format_can_search_and_a_replay_does_not(tavily, ask, model, plan_format):
    plan = [step("search", query="rates"), step("final_answer", value="$1")]
    model.says(written(plan_format, *plan))
    answer = ask(search="tavily", plan_format=plan_format, private=True, save="run.jsonl")
    assert (answer.status, answer.value) == ("answered", PAGES)
    assert "tvly-secret" not in str(model.requests)
    if plan_format == "code":
        assert codeact.replay("run.jsonl", progress=False).value == PAGES
    assert len(tavily.requests) == 1


@pytest.mark.parametrize("private", [True, False])
def test_under_private_no_value_enters_a_query(tavily, ask, model, private):
    computed = [
        "search(df['drink'][0])",
        "known = ['Latte']\nsearch(query=f\"{df['drink'][0]}\")",
        "def find():\n    return search(df['drink'][0])\nfind()",
    ]
    model.says(*map(block, computed), block("final_answer(len(df))"))
    answer = ask(search="tavily", private=private)
    assert [body["query"] for *_, body in tavily.requests] == ["Latte"] * 3 * (not private)
    assert ("must be typed in the call" in (answer.cells[0].error or "")) == private


def test_nor_does_it_in_a_strategy_that_calls_tools_ahead(tavily, ask, model):
    plan = block("E1 = df['drink'][0]\nE2 = search(E1)\nE3 = search('rates')")
    replies = {"planner": plan, "solver": block("final_answer(len(df))")}
    Cast(model, ask)("rewoo", replies, search="tavily", private=True)
    assert [body["query"] for *_, body in tavily.requests] == ["rates"]


def test_the_command_takes_it(tavily, ready, cli, model, sales):
    model.says(block("final_answer(search('rates')[0]['content'])"))
    assert cli("ask", "Rate?", sales, "--search", "tavily").stdout == "It is 4.85.\n"
    lacking = cli("ask", "Rate?", sales, "--search", "tavily", TAVILY_API_KEY="")
    assert lacking.returncode == 2 and "TAVILY_API_KEY" in lacking.stderr

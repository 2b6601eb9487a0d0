import csv
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from plans import FORMATS, expert, format_of, step, written
from scripted import Stream, block, refusal

TOTAL = [step("sum_rows", table="df", column="paid"), step("final_answer", value="$1")]


@pytest.fixture
def questions(tmp_path, sales):
    def write(*lines):
        path = tmp_path / "questions.jsonl"
        full = ({"files": ["sales.csv"], "answer": 13.25, **line} for line in lines)
        path.write_text("".join(json.dumps(line) + "\n" for line in full))
        return path

    return write


@pytest.fixture
def compare(cli, ready):
    def compare(*arguments, status=0):
        done = cli("compare", *arguments, "--json")
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return compare


def question_of(request):
    return request["messages"][1]["content"]


def test_right_plans_score_all_that_the_tools_can_express(model, compare, root):
    model.says(expert(root))
    summary = compare("--limit", 1, "--tag", "code-only", "--plan-format", "code,xml", "--out", "o")
    assert [r["beyond_tools"]["accuracy"] for r in summary["results"]] == [1, 0]
    summary = compare("--limit", 1, "--tag", "join", "--price", "2/10", "--out", "o")
    assert [(r["plan_format"], r["accuracy"]) for r in summary["results"]] == [
        (name, 1) for name in FORMATS
    ]
    code = summary["results"][0]
    assert code["cost"] == pytest.approx((code["prompt_tokens"] * 2 + 20 * 10) / 1e6)
    assert (code["calls"], code["steps"], code["strategy"], code["model"]) == (1, 1, "act", "named")
    profiles = {r["messages"][0]["content"].split("\n\n")[2] for r in model.requests[2:]}
    assert len(profiles) == 1 and "3666 rows" in profiles.pop()


def test_wrong_plans_score_nothing_and_no_prompt_holds_the_answer(model, compare, questions):
    wrong = [step("get_column_min", table="df", column="paid"), TOTAL[1]]
    model.says(lambda request: written(format_of(request), *wrong))
    summary = compare(questions({"question": "The total?", "note": "It is 13.25."}))
    assert [(r["accuracy"], r["failures"]["wrong"]) for r in summary["results"]] == [(0, 1)] * 4
    assert "13.25" not in str(model.requests)


def test_each_failure_has_its_cause_and_an_outage_has_none(model, compare, questions):
    replies = {
        "right": written("json", *TOTAL),
        "parse": '{"plan": [{"tool" "sum_rows"}]}',
        "tool": written("json", step("sum_rows", table="df", column="price")),
        "limit": written("json", TOTAL[0]),
        "ungrounded": Stream("It is 13.25.", usage=False),
        "outage": refusal(402, "No credit."),
    }
    model.says(lambda request: replies[question_of(request)])
    path = questions(*({"id": name, "question": name, "tags": [name]} for name in replies))
    arguments = (path, "--plan-format", "json", "--max-steps", 1)
    summary = compare(*arguments, status=3)
    (result,) = summary["results"]
    assert {t["id"]: t["cause"] for t in summary["trials"]} == {
        name: None if name in ("right", "outage") else name for name in replies
    }
    assert (result["accuracy"], result["scored"], result["unavailable"]) == (0.2, 5, 1)
    assert result["by_tag"]["right"]["accuracy"] == 1 and result["tokens_estimated"]
    assert "no credit" in summary["error"] and "1 of 6" in summary["error"]

    replies["outage"], model.requests = replies["right"], []
    again = compare(*arguments)
    assert [question_of(request) for request in model.requests] == ["outage"]
    assert (again["results"][0]["right"], again["folder"]) == (2, summary["folder"])


def test_a_dead_endpoint_is_given_up(model, compare, questions):
    model.says(refusal(401, "Bad key."))
    path = questions(*({"question": f"Question {n}"} for n in range(20)))
    summary = compare(path, "--concurrency", 1, status=3)
    assert len(model.requests) == 3
    assert {result["accuracy"] for result in summary["results"]} == {None}


def test_a_killed_comparison_pays_for_no_reply_twice(model, compare, cli, questions):
    waiting, release = threading.Event(), threading.Event()

    def reply(request):
        if len(request["messages"]) == 2:
            return block("print(df.paid.sum())")
        if question_of(request) == "second" and not release.is_set():
            waiting.set()
            release.wait(60)
        return "It is 13.25."

    model.says(reply)
    path = questions({"question": "first"}, {"question": "second"})
    arguments = (path, "--plan-format", "code", "--concurrency", "1", "--out", "kept")
    with subprocess.Popen([sys.executable, "-m", "codeact", "compare", *arguments]) as first:
        assert waiting.wait(60)
        assert "Another comparison is running" in cli("compare", *arguments).stderr
        first.kill()
    release.set()
    (result,) = compare(*arguments)["results"]
    assert (result["accuracy"], result["calls"]) == (1, 2)
    assert len(model.requests) == 5  # the four that it takes, and the one that had no reply

    questions({"question": "first", "answer": 1}, {"question": "second"})
    assert compare(*arguments)["results"][0]["accuracy"] == 0.5
    assert len(model.requests) == 5


def test_trials_overlap_up_to_the_bound_and_share_no_state(model, compare, sales):
    barrier, running, most = threading.Barrier(2, timeout=60), [], []

    def reply(request):
        running.append(1)
        most.append(len(running))
        barrier.wait()
        running.pop()
        total = "df.paid.sum()" if request["model"] == "good" else "df.paid.max()"
        return block(f"total = {total}\ndf['paid'] = 0\nopen('out/a', 'w')\nfinal_answer(total)")

    model.says(reply)
    options = ("--plan-format", "code", "--model", "good,bad", "--repeats", 2, "--concurrency", 2)
    summary = compare("The total?", sales, "--answer", "13.25", *options, "--out", "kept")
    assert [(r["model"], r["right"], r["questions"]) for r in summary["results"]] == [
        ("good", 2, 1),
        ("bad", 0, 1),
    ]
    (pair,) = summary["differences"]
    assert (pair["difference"], pair["questions"], max(most)) == (1, 1, 2)
    assert not Path("out").exists()


@pytest.mark.browser
def test_the_reports_keep_text_as_text(model, ready, cli, questions, tmp_path, unavailable):
    hostile = "=1+1 <img src=x onerror=alert(1)> [red]"
    model.says(lambda r: written("json", *TOTAL) if format_of(r) == "json" else block("1/0"))
    path = questions({"question": hostile, "tags": ["<b>"]}, {"question": "Total?", "answer": 1})
    done = cli("compare", path, "--plan-format", "code,json", "--max-steps", 1, "--out", "kept")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["json", "1/2", "50%", "(9–91)"] in rows and ["<b>", "(1)", "0%", "100%"] in rows
    with Path("kept/trials.csv").open(newline="") as file:
        trials = list(csv.DictReader(file))
    assert trials[0]["question"] == f"'{hostile}"
    assert "json,act,named,all,0.5," in Path("kept/comparison.csv").read_text()
    assert cli("export", f"kept/{trials[1]['run']}", "trial.md").returncode == 0

    if not shutil.which("chromium"):
        unavailable("Chromium is not installed")
    # The page may run no script, so one beside it does the measuring.
    Path("probe.html").write_text(PROBE)
    flags = ("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking")
    local = ("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}")
    shown = subprocess.run(
        ["chromium", *flags, *local, "--dump-dom", Path("probe.html").absolute().as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    seen = json.loads(shown.stdout.partition("<pre>")[2].partition("</pre>")[0])
    assert seen == {
        "loads": 0,
        "bars": [0, 220],
        "dots": 2,
        "sideBySide": True,
        "overflows": False,
        "question": hostile.replace("<", "&lt;").replace(">", "&gt;"),
        "split": 1,
    }


PROBE = """<script>
function look(frame) {
  const page = frame.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  all(".question summary")[0].click();
  const [left, right] = all(".trace").map((trace) => trace.getBoundingClientRect());
  const seen = {
    loads: all("img, script, link, iframe").length,
    bars: all(".accuracy rect").map((bar) => bar.getBBox().width),
    dots: all(".tokens circle").length,
    sideBySide: left.height > 0 && left.top == right.top && left.right <= right.left,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    question: all(".words")[0].textContent,
  };
  page.getElementById("split").click();
  seen.split = all(".question").filter((one) => one.checkVisibility()).length;
  document.body.appendChild(document.createElement("pre")).textContent = JSON.stringify(seen);
}
</script>
<iframe src="kept/comparison.html" width="1100" height="900" onload="look(this)"></iframe>"""


@pytest.mark.parametrize(
    ("line", "options", "said"),
    [
        ({"files": ["gone.csv"]}, (), "gone.csv, which is not there"),
        ({"match": "list"}, (), "another kind than the match list"),
        ({"question": " "}, (), "Line 1 of"),
        ({}, ("--plan-format", "code,yaml"), "no plan format named 'yaml'"),
        ({}, ("--tag", "hard"), 'No question has the tag "hard"'),
        ({}, ("--price", "cheap"), "--price takes"),
        ({}, ("--out", "."), "trials.csv is from no comparison"),
    ],
)
def test_bad_input_is_refused_before_any_call(model, compare, questions, line, options, said):
    Path("trials.csv").write_text("mine")
    summary = compare(questions({"question": "The total?", **line}), *options, status=2)
    assert said in summary["error"] and summary["results"] == model.requests == []
    assert Path("trials.csv").read_text() == "mine"

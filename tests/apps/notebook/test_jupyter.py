"""In a real Jupyter kernel, whose own event loop is running."""

import pytest
from jupyter_client.manager import start_new_kernel
from scripted import Stream, block

PATIENCE = 120


class Notebook:
    def __init__(self):
        self.manager, self.client = start_new_kernel(startup_timeout=PATIENCE)

    def run(self, code, watch=lambda html: None, typed=None):
        """The cell's outputs as they are left. `watch` sees each as it is drawn."""
        sent, outputs = self.client.execute(code, allow_stdin=typed is not None), {}
        if typed is not None:
            self.prompt = self.client.get_stdin_msg(timeout=PATIENCE)["content"]["prompt"]
            self.client.input(typed)
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            content = message["content"]
            if message["parent_header"].get("msg_id") != sent:
                continue
            if content.get("execution_state") == "idle":
                break
            if {"data", "text", "traceback"} & content.keys():
                outputs[content.get("transient", {}).get("display_id", len(outputs))] = content
                watch(content.get("data", {}).get("text/html", ""))
        # A slow start leaves the replies to several greetings in the queue.
        reply = self.client.get_shell_msg(timeout=PATIENCE)
        while reply["parent_header"]["msg_id"] != sent:
            reply = self.client.get_shell_msg(timeout=PATIENCE)
        self.reply = reply["content"]
        self.html = "".join(one.get("data", {}).get("text/html", "") for one in outputs.values())
        return [*outputs.values()]


@pytest.fixture
def notebook(ready, sales, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    made = Notebook()
    yield made
    made.client.stop_channels()
    made.manager.shutdown_kernel()


def test_a_sitting_in_jupyter(notebook, model):
    """One test, as a kernel and its sandbox take seconds to start."""
    notebook.run("import codeact, pandas as pd\nsales = pd.read_csv('sales.csv')")
    notebook.run("sales['mixed'] = [1, 'a', 'b', 'c']\n%load_ext codeact")
    _an_answer_shows_once(notebook, model)
    _an_interrupt_stops_the_question(notebook, model)
    _the_code_goes_to_a_new_cell(notebook, model)
    _plain_python_has_progress_and_can_confirm(notebook, model)
    (diagram,) = notebook.run("codeact.Strategy('reflect')")
    assert diagram["data"]["text/markdown"].startswith("```mermaid\nflowchart")


def _an_answer_shows_once(notebook, model):
    # The code uses the column of mixed types, so the doubt about it bears on the answer.
    code = "kept = df[df['mixed'].notna()]\n"
    code += "paid = kept.groupby(kept['drink'] + '<i>')['paid'].sum()\npaid.plot.bar()"
    model.says(block(f"{code}\nfinal_answer(paid)"))
    outputs = notebook.run("%ask What's paid, by drink?")
    assert all("data" in output for output in outputs)  # nothing on stderr
    answer, _, rows = notebook.html.partition('<details class="ca-rows">')
    assert answer.count("<table") == notebook.html.count("<img") == 1
    assert "7.25: 2 rows of sales" in rows and rows.count("<table") == 3
    assert "Latte&lt;i&gt;</td>" in notebook.html and "7.25</td>" in notebook.html
    assert "Tables: sales (4 rows, as df)" in notebook.html and "go to 127.0.0.1" in notebook.html
    assert 'role="status"' not in notebook.html and "⚠ 1 warning" in notebook.html


def _an_interrupt_stops_the_question(notebook, model):
    for reply, sign in [
        (Stream("Half a thought", finish=None, then="alive"), "Half a thought"),
        (block("import time\ntime.sleep(600)"), "Running cell 1"),
    ]:
        signs = [sign]

        def interrupt(html, signs=signs):
            if signs and signs[0] in html:
                signs.clear()
                notebook.manager.interrupt_kernel()

        model.says(reply)
        outputs = notebook.run("%ask Take your time?", interrupt)
        assert outputs[-1]["traceback"] == ["Interrupted."] and notebook.reply["status"] == "error"
        assert 'role="status"' not in notebook.html
    assert model.hung_up.wait(PATIENCE)


def _the_code_goes_to_a_new_cell(notebook, model):
    model.says(block("final_answer(paid.max())"))
    notebook.run("best = %ask The most?")
    assert notebook.html.count('">7.25</p>') == 1  # though it is assigned
    assert "⚠ 1 from reading, as before" in notebook.html
    assert notebook.run("best.to_cell()") == []
    (new,) = notebook.reply["payload"]
    assert (new["source"], new["replace"]) == ("set_next_input", False)
    doubt, value, chart = notebook.run(new["text"])  # The cell repeats the first question too.
    assert "it mixes types" in doubt["text"]
    assert "7.25" in value["data"]["text/plain"] and "image/png" in chart["data"]


def _plain_python_has_progress_and_can_confirm(notebook, model):
    model.says(block("final_answer(len(df))"))
    drawn, code = [], "print(codeact.ask('How many?', 'sales.csv', confirm=True))"
    outputs = notebook.run(code, drawn.append, typed="r")
    assert any("Cell 1 waits for your word" in html for html in drawn)
    assert notebook.prompt.startswith("Run this cell?") and outputs[-1]["text"] == "4\n"

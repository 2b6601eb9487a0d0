"""The page itself, in Chromium, against the real server. Each screen is checked with axe."""

import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright
from scripted import Stream, block, refusal

pytestmark = pytest.mark.browser

LATTE = block("final_answer(df.loc[df['drink'] == 'Latte', 'paid'].sum())")
BY_DRINK = block("final_answer(df.groupby('drink')['paid'].sum())")
SHEET = (
    "Takings\n\nday,drink,paid\n03/04/2025,Tea,1\n05/06/2025,Mocha,2\n07/08/2025,Tea,4\nTotal,,7\n"
)
PATIENCE_MILLISECONDS = 60_000


@pytest.fixture(scope="module")
def browser(unavailable):
    if not (program := shutil.which("chromium")):
        unavailable("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Visit:
    """One tab, and what a person does in it."""

    def __init__(self, page, axe):
        self.page, self._axe = page, axe

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def bring(self, *files):
        with self.page.expect_file_chooser() as chooser:
            self.button("Choose files").click()
        chooser.value.set_files(files)

    def send(self, question):
        expect(self.button("Ask")).to_be_visible()
        self.page.get_by_label("Your question").fill(question)
        self.page.keyboard.press("Enter")

    def ask(self, question):
        """Return the answer, once the page is ready for the next question."""
        expect(self.button("Ask")).to_be_visible()
        answer = self.page.locator(".answer").nth(self.page.locator(".answer").count())
        self.send(question)
        expect(answer).to_be_visible()
        expect(self.button("Ask")).to_be_visible()
        return answer

    def sees(self, text):
        expect(self.page.get_by_text(text).last).to_be_visible()

    def column(self, selector):
        return self.page.locator(f".grid tbody {selector}")

    def check_access(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(self._axe)
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def visit(browser, root, unavailable):
    """Opens the app. The page may throw no error, and request nothing from anywhere else."""
    if not (axe := root / "frontend/node_modules/axe-core/axe.min.js").exists():
        unavailable("axe is not installed; run `make frontend`")
    faults = []

    def visit(web, width=1280, scheme="light"):
        size = {"width": width, "height": 800}
        page = browser.new_page(viewport=size, color_scheme=scheme, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: web.origin in sent.url or faults.append(sent.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.goto(web.address)
        return Visit(page, axe.read_text())

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.mark.real_sandbox
def test_a_file_is_asked_checked_kept_and_run_on_new_data(web, visit, model, sales, tmp_path):
    user = visit(web)
    page = user.page
    user.sees(f"go to {model.url.split('/')[2]}")
    user.check_access()
    user.bring(sales)
    model.says(LATTE, BY_DRINK)
    expect(user.ask("What did Latte bring in?")).to_contain_text("Computed from your data")

    user.button("7.25").press("Enter")
    expect(page.locator(".trail")).to_contain_text("drink is Latte: 2 rows")
    expect(user.column(".line")).to_have_text(["2", "4"])
    expect(user.column("tr:first-child .used")).to_have_text(["Latte", "3.50"])
    user.check_access()
    page.keyboard.press("Escape")
    expect(user.button("7.25")).to_be_focused()

    user.ask("And each?").get_by_role("button", name="7.25").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(user.column(".line")).to_have_text(["3"])
    page.reload()
    user.button("Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Workbook to check").click()
    assert "xl/workbook.xml" in zipfile.ZipFile(download.value.path()).namelist()

    newer = sales.read_text().replace("3.5", "10.75").replace("\n", ",9.5\n")
    (april := tmp_path / "april.csv").write_text(newer.replace("paid,card,9.5", "net,card,gross"))
    user.button("Run on new data").click()
    user.bring(april)
    user.button('"net" is the same as "paid"').click()
    beside = page.locator(".comparison").first.get_by_role("cell")
    expect(beside).to_have_text(["7.25", "14.50", "+100.0%"])
    assert len(model.requests) == 2
    user.check_access()


def test_a_reading_is_seen_and_corrected_in_a_narrow_dark_window(web, visit, tmp_path):
    (path := tmp_path / "takings.csv").write_text(SHEET)
    user = visit(web, 380, "dark")
    user.bring(path)
    user.follow("See how it was read")
    roles = ["Note", "Header", "Data", "Data", "Data", "Total"]
    expect(user.column(".role-name:not(:empty)")).to_have_text(roles)
    user.check_access()
    user.page.get_by_role("button", name="is 3 April").click()
    expect(user.page.get_by_text("Which is right?")).to_have_count(0)

    user.follow("Rows")
    user.button("Filter").click()
    user.page.get_by_label("drink contains").fill("tea")
    for _ in range(2):
        user.page.get_by_role("button", name=re.compile("^paid")).click()
    expect(user.column("td:nth-child(2)")).to_have_text(["2025-08-07", "2025-04-03"])
    user.check_access()


def test_a_question_is_clarified_approved_and_edited(start, visit, model, sales):
    user = visit(start(sales), scheme="dark")
    model.says("By takings or by cups?\n- By takings\n- By cups", BY_DRINK)
    user.send("Which is best?")
    expect(user.button("By takings")).to_be_visible()
    user.check_access()
    user.button("By takings").click()
    user.button("Approve").click()
    user.sees("You said: By takings")

    user.button("Code").click()
    user.button("Edit and run").click()
    user.page.get_by_role("textbox", name="Code").fill("final_answer(df['paid'].min() + 100)")
    user.button("Run").click()
    expect(user.page.locator(".answer").nth(1)).to_contain_text("102")

    user.follow("Approved")
    user.page.get_by_role("textbox", name="Definitions").fill("The fiscal year starts in April.")
    user.button("Save").click()
    user.sees("count from 1 April")
    user.check_access()
    assert re.search("(?s)April.*Which is best", sales.with_name("codeact.md").read_text())


def test_failures_are_plain_and_lose_nothing(start, visit, model, sales):
    user = visit(web := start(sales))
    hostile = "<img src=x onerror=alert()> ![a](/a.png)"
    slow = Stream("Let me think", finish=None, then="alive")
    model.says(slow, refusal(401, "No."), block("print(len(df))"), f"It rose 48.7%. {hostile}")
    user.send("Slow?")
    user.sees("Let me think")
    user.button("Stop").click()
    user.sees("You stopped this")
    expect(user.ask("Did it rise?")).to_contain_text("The model did not answer")
    user.button("Try again").click()
    user.sees("Do not rely on this answer")
    user.sees(hostile)
    expect(user.page.locator(".answer img")).to_have_count(0)
    user.check_access()

    box = user.page.get_by_label("Your question")
    box.fill("Half a thought")
    user.page.reload()
    expect(box).to_have_value("Half a thought")
    web.stop()
    user.sees("Nothing that you typed is lost")
    box.press("Enter")
    expect(user.page.locator(".toast")).to_be_visible()
    expect(box).to_have_value("Half a thought")


def test_a_model_is_chosen_and_writes_a_report(start, visit, model, sales):
    user = visit(start(sales, base_url=None, model=None))
    page = user.page
    user.sees("Nothing is sent anywhere")
    user.send("How much?")
    page.get_by_label("At a service").check()
    page.get_by_label("Address").fill(model.url)
    user.check_access()
    model.says('{"measure": "total paid", "by": ["drink"]}')
    user.button("Use this model").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_label("Your question")).to_have_value("How much?")

    page.get_by_role("switch").click()
    user.sees("only names, types and counts")
    user.follow("Reports")
    page.get_by_label("What should it be about?").fill("What sold?")
    user.button("Write the report").click()
    page.get_by_role("button", name="Evidence").first.click()
    expect(page.get_by_role("region", name="Where this is from")).to_contain_text("13.25")
    page.locator(".report").get_by_role("button", name="7.25").first.click()
    expect(user.column(".line")).to_have_text(["2", "4"])
    user.check_access()

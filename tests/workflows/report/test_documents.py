import io
import json
import re
import zipfile
from pathlib import Path

import docx
import pytest
from drive import DRIVE_FULL, FakeGoogle
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from reports import CODE, PAGE, ROLE_FLAGS, TOPIC
from roles import text_of
from scripted import block
from tags import Tags

import codeact
from codeact.render.document import blocks as b
from codeact.render.document.wording import readable
from codeact.render.export import rendered
from codeact.review.grounding import Text, find_figures


def as_html(markdown):
    return MarkdownIt().enable("table").render(markdown)


def test_a_report_on_the_real_coffee_file_in_all_three_forms(staff, shared):
    def analyst(request):
        key = "df['date'].dt.strftime('%Y-%m')" if "month" in text_of(request) else "'coffee_name'"
        return block(f"r = df.groupby({key})['money'].sum()\nr.plot.bar()\nfinal_answer(r)")

    def writer(request):
        drinks, months = (re.search(rf"cell \d(?=\] By {n})", text_of(request))[0] for n in "dm")
        return (
            f"# The year\n\n## Drinks\n\nOf 115,432 in all, Latte earned 27,866 [{drinks}].\n\n"
            f"[chart: {drinks}]\n\n[table: {drinks}]\n\n## Months\n\n"
            f"October 2024 was best, at 13,891.16 [{months}].\n\n[chart: {months}]"
        )

    staff.say(researcher={"data": ["By drink?", "By month?"]}, analyst=analyst, writer=writer)
    report = staff.report(shared / "coffee/index_1.csv", out=["r.md", "r.html", "r.docx"])
    # Merged spellings moved a row of the table of drinks, and nothing in that of months.
    (merged,) = report.warnings
    drinks = re.search(r"27,866 \[cell (\d)\]", report.text)[1]
    assert report.accepted and merged.startswith(f"Cell {drinks}: ") and '"CORTADO" is' in merged

    html = Path("r.html").read_text()
    listings = dict(re.findall(r'(?s)id="cell-(\d)"(.*?)(?=<h[23])', html))
    sentences = re.findall(r'<p class="ca-body" dir="auto">(.*)</p>', html.partition("</main>")[0])
    assert len(sentences) == 2
    for sentence in sentences:
        cited = Text(" ".join(listings[n] for n in re.findall(r'href="#cell-(\d)"', sentence)))
        assert all(map(cited.holds, find_figures(Tags(sentence).text)))
    for page in (Tags(html), Tags(as_html(Path("r.md").read_text()))):
        assert [source[:22] for source in page.all("src")] == ["data:image/png;base64,"] * 2
        assert "27,866.30" in page.text and "df.groupby('coffee_name')" in page.text
    word = docx.Document("r.docx")
    assert len(word.inline_shapes) == 2 and "27,866.30" in word.tables[0]._tbl.xml
    links = {*word.element.xpath("//w:hyperlink/@w:anchor")}
    assert links == {*word.element.xpath("//w:bookmarkStart/@w:name")} and len(links) == 3


def test_a_table_that_is_cut_says_so_in_all_three_forms(staff, sales):
    wide = "pd.DataFrame({f'c{n}': df.paid.repeat(10).to_numpy() for n in range(20)})"
    writer = "# Sales\n\nIt has them all [cell 2].\n\n[table: cell 2]"
    staff.say(analyst=block(f"final_answer({wide})"), writer=writer)
    staff.report(sales, out=["r.md", "r.html", "r.docx"])
    word = " ".join(paragraph.text for paragraph in docx.Document("r.docx").paragraphs)
    for text in (Path("r.md").read_text(), Path("r.html").read_text(), word):
        assert "Only the first 30 of 40 rows and 16 of 20 columns." in text


def test_text_from_the_data_the_web_and_the_model_stays_text(staff, tmp_path):
    odd = "<script>x</script> **b** [l](http://e.example) [cell 9] =1+1 \x1b"
    path = tmp_path / "odd.csv"
    path.write_text(f'"a\'); b",paid\n{odd[:38]},5\n{odd[:38]},6\n[cell 9] **x**,30\nTea,1\n')
    page = {"title": odd, "url": "javascript:alert(1)", "content": odd}
    staff.say(researcher={"measure": "total paid", "by": [], "web": [odd]})
    staff.report(path, topic=odd, plain=True, search=lambda q: [page], out=["r.html", "r.md"])
    for html in (Path("r.html").read_text(), as_html(Path("r.md").read_text())):
        parsed = Tags(html)
        assert "script" not in {tag for tag, _ in parsed.tags}
        assert {*parsed.all("href")} == {"#cell-1", "#cell-2", "#source-1"}
        assert "[l](…) [cell 9] =1+1" in parsed.text
        assert "highest for [cell 9] **x**, at 30" in parsed.text


@settings(max_examples=40)
@given(
    st.text(st.sampled_from("ab1 *_[]()<>!#|`&\\:/.-$\"'\n"), min_size=1, max_size=20) | st.text()
)
def test_any_text_comes_out_as_it_went_in(text):
    line = [b.Words(f"x{text}"), b.Words("[cell 1]", anchor="cell-1")]
    grid = b.Grid([text], [False], [[text]])
    document = b.Document(
        text, "by", [b.Paragraph(line), grid, b.Listing(text), b.Alert("x", [text])]
    )
    plain = " ".join(text.split())
    for html in (rendered(document, ".html").decode(), as_html(rendered(document, ".md").decode())):
        parsed = Tags(html)
        assert parsed.all("href") == ["#cell-1"] and not parsed.all("src")
        assert not text.isprintable() or plain in " ".join(parsed.text.split())
    word = docx.Document(io.BytesIO(rendered(document, ".docx")))
    assert not text.isprintable() or word.tables[0].cell(1, 0).text == text


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([27866.3, 2814.2789, None], ["27,866.30", "2,814.28", "–"]),
        ([24.1, 2.0], ["24.1", "2.0"]),
        ([3636, 12], ["3,636", "12"]),
        ([2024, 2025], ["2,024", "2,025"]),
        ([0.00123, 0.5], ["0.00123", "0.500"]),
        ([0.241, 0.13, 0.0881], ["0.241", "0.130", "0.088"]),
        ([-0.001, 0.004, 12.5], ["-0.001", "0.004", "12.50"]),
        ([1.081, 1.084, 1.076], ["1.081", "1.084", "1.076"]),
        ([2**60 + 1], ["1,152,921,504,606,846,977"]),
        ([3636, 31.7469, "2024-03-01", True], ["3,636", "31.75", "2024-03-01", "Yes"]),
    ],
)
def test_numbers_in_a_table(values, shown):
    assert readable(values) == shown


def test_a_wide_table_is_set_in_parts_and_its_labels_are_not_rounded(ask, model):
    wide = "{f'long_name_{n}': df['paid'] * 1000 for n in range(12)}"
    model.says(block(f"final_answer(pd.DataFrame({wide}).set_axis(df['paid'] / 1000 + 1))"))
    ask(save="run.jsonl")
    tables = docx.Document(codeact.export("run.jsonl", "wide.docx")).tables
    assert len(tables) > 1 and sum(len(table.columns) - 1 for table in tables) == 12
    for table in tables:
        assert [cell.text for cell in table.rows[1].cells][:2] == ["1.0035", "3,500"]
        assert sum(column.width.cm for column in table.columns) < 16.1


def test_an_untouched_word_file_is_replaced_and_an_edited_one_is_not(staff):
    report = staff.from_the_web(options={"out": "r.docx"})
    assert PAGE["url"] in zipfile.ZipFile("r.docx").read("word/_rels/document.xml.rels").decode()
    report.save("r.docx")
    edited = docx.Document("r.docx")
    edited.add_paragraph("My own words")
    edited.save("r.docx")
    with pytest.raises(codeact.InputError, match="--force"):
        report.save("r.docx")
    report.save("r.docx", force=True)
    assert "My own words" not in docx.Document("r.docx").element.xml


def test_any_run_is_exported_for_word(ask, model):
    model.says(block(CODE))
    ask("Paid by drink?", save="run.jsonl")
    word = docx.Document(codeact.export("run.jsonl", "answer.docx"))
    texts = [paragraph.text for paragraph in word.paragraphs]
    assert texts[0] == "Paid by drink?" and CODE in texts and len(word.inline_shapes) == 1
    assert [cell.text for cell in word.tables[0].rows[1].cells] == ["Latte", "7.25"]


@pytest.mark.real_sandbox
def test_the_command_streams_by_role_and_prints_the_report(staff, ready, sales, cli):
    Path("writer.txt").write_text("\ufeffWrite for the café’s owner.")
    done = cli("report", TOPIC, sales, "--prompt", "writer=@writer.txt", *ROLE_FLAGS)
    assert done.returncode == 0 and done.stdout.startswith("March in brief\n====")
    roles = dict.fromkeys(re.findall(r"▸ (\w+)", done.stderr))
    assert [*roles] == ["planner", "researcher", "analyst", "writer", "reviewer", "editor"]
    assert "codeact export last report.html" in done.stderr
    assert staff.requests("writer")[0]["messages"][0]["content"].startswith("Write for the café’s")


def test_the_commands_statuses(staff, ready, cli):
    Path("finder.py").write_text(f"def find(query):\n    print('noise')\n    return [{PAGE}]\n")
    replies = {"researcher": {"web": ["q"]}, "writer": "# T\n\nIt cost 4.85 [source 1]."}
    staff.say(**replies, editor={"accept": False, "objections": ["Thin."]})
    command = ["report", TOPIC, "--search", "finder:find", "--json", *ROLE_FLAGS]
    refused = cli(*command, "--max-revisions", "0")
    assert (refused.returncode, json.loads(refused.stdout)["objections"]) == (1, ["Thin."])
    bad = cli(*command, "--prompt", "writer=@none.txt")
    assert (bad.returncode, json.loads(bad.stdout)["status"]) == (2, "error")


def test_a_failed_upload_is_repeated_alone(staff, ready, cli, tmp_path):
    staff.from_the_web()
    with FakeGoogle(tmp_path).signed_in() as google:
        google.faults["content"] = [DRIVE_FULL]
        command = ["report", "--resume", "last", "--google-doc", "--out", "r.md"]
        staff.say()
        failed = cli(*command, **google.environment)
        assert failed.returncode == 3 and "--resume last" in failed.stderr
        assert Path("r.md").exists()
        done = cli(*command, "--json", **google.environment)
        (document,) = google.documents
    assert (json.loads(done.stdout)["url"], staff.order) == (document.url, [])
    assert docx.Document(io.BytesIO(document.content)).paragraphs[0].text == document.name

"""Files at web addresses, which a server on loopback hands out."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest
from scripted import block

import codeact
from codeact import InputError
from codeact.tables import limits
from codeact.tables.download import check_redirect, downloaded

CSV = b"drink,paid\nLatte,3.5\nMocha,4\n"
PAGE = b"<html><table><tr><th>drink<th>paid<tr><td>Latte<td>3.5<tr><td>Mocha<td>4</table></html>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for header in ({"Content-Length": len(body)} | headers).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def put(path, body=CSV, status=200, **headers):
            server.pages[path] = status, {k.replace("_", "-"): v for k, v in headers.items()}, body
            return f"http://127.0.0.1:{server.server_port}{path}"

        put.asked = server.asked
        yield put
        server.shutdown()


def test_any_file_is_read_under_its_name(site, sales):
    codeact.load(sales).head(2).assign(paid=[3.5, 4]).to_excel("book.xlsx", index=False)
    addresses = {
        "my sales": site("/my%20sales.csv"),
        "packed": site("/packed.csv.gz", gzip.compress(CSV)),
        "named": site("/get", Content_Disposition='attachment; filename="../named.csv"'),
        "moved": site("/old", b"", 302, Location=site("/moved.csv")),
        "Sheet1": site("/book.xlsx", Path("book.xlsx").read_bytes()),
        "prices": site("/prices", PAGE),
        "download": site("/share/k3Yq8ZsecretA"),
    }
    for name, address in addresses.items():
        found = {name: table.paid.sum() for name, table in codeact.load_all(address).items()}
        assert found == {name: 7.5}


def test_progress_is_told(site):
    told = []
    downloaded(site("/long.csv", CSV * 40_000), told.append)
    assert len(told) > 1 and {progress.total for progress in told} == {len(CSV) * 40_000}


def test_a_failure_names_its_cause_and_no_secret(site):
    bomb = gzip.compress(bytes(2**20)) * 300
    failures = {
        site("/gone.csv", b"", 404): "404",
        site("/closed.csv", b"", 403): "in your browser",
        site("/login.csv", PAGE): "is a web page",
        site("/about", b"<!DOCTYPE html><p>Welcome"): "is a web page",
        site("/cut.csv", Content_Length=1000): "Cannot download",
        site("/huge.csv", Content_Length=limits.FILE_BYTES + 1): "limit",
        site("/bomb.csv.gz", bomb): "limit",
        site("/loop", b"", 302, Location="/loop"): "redirects too often",
    }
    for address, cause in failures.items():
        with pytest.raises(InputError, match=cause) as failure:
            codeact.load(address.replace("//", "//ann:hush@") + "?signature=hush")
        assert "hush" not in str(failure.value)


@pytest.mark.parametrize("then", ["http://files.example/a.csv", "https://127.0.0.1/a.csv"])
def test_a_redirect_stays_encrypted_and_outside(then):
    with pytest.raises(InputError, match="not followed"):
        check_redirect(httpx2.URL("https://files.example/a.csv"), httpx2.URL(then), "The address")


def test_a_run_keeps_no_address_and_fetches_none(site, ask, model, any_sandbox):
    address = site("/sales.csv") + "?signature=hush"
    model.says(block("final_answer(df.paid.sum())"))
    assert ask("What was paid?", address, save="run.jsonl").value == 7.5
    assert "hush" not in Path("run.jsonl").read_text() + json.dumps(model.requests)
    with pytest.raises(InputError, match=r"sales\.csv"):
        codeact.replay("run.jsonl", sandbox=any_sandbox)
    assert len(site.asked) == 1
    site("/sales.csv", CSV + b"Tea,2\n")
    assert codeact.replay("run.jsonl", address, sandbox=any_sandbox).value == 9.5

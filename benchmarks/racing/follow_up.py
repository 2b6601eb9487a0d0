"""The median seconds of a follow-up, and of its cell in a bare kernel, taking turns.

Usage: follow_up.py FILE QUESTION CODE
"""

import statistics
import sys
import time

from jupyter_client.manager import start_new_kernel

import codeact

path, question, code = sys.argv[1:]
manager, client = start_new_kernel()
client.execute_interactive(
    f"import pandas as pd; df = pd.read_csv({path!r}, parse_dates=['date', 'datetime'])"
)
ours, bare = [], []
with codeact.Analyst(path, model="codeact", sandbox="bubblewrap", progress=False) as analyst:
    for _ in range(40):
        began = time.perf_counter()
        answer = analyst.ask(question)
        between = time.perf_counter()
        reply = client.execute_interactive(f"{code}\nresult", output_hook=lambda _: None)
        bare.append(time.perf_counter() - between)
        ours.append(between - began)
        assert answer.status == "answered" and reply["content"]["status"] == "ok"
manager.shutdown_kernel(now=True)
print(statistics.median(ours[1:]), statistics.median(bare[1:]))

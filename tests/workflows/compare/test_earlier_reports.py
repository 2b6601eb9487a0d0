import json

from codeact.workflows.compare.folder import REPORTS, Folder


def test_earlier_reports_are_kept_only_if_the_new_ones_lack_a_trial(tmp_path):
    def compare(*runs):
        said, folder = [], Folder(tmp_path, "plan")
        summary = json.dumps({"trials": [{"run": run} for run in runs]})
        folder.write_reports([summary] * len(REPORTS), said.append)
        folder.close(is_finished=True)
        return said

    assert compare("a", None) == compare("a") == compare("a", "b") == []
    before = (tmp_path / REPORTS[0]).read_text()
    (line,) = compare("c")
    copies = [path for path in tmp_path.iterdir() if path.name not in (*REPORTS, "runs")]
    assert [path.read_text() for path in copies] == [before] * len(REPORTS)
    assert all(path.name in line for path in copies)

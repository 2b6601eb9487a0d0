"""A report, with the evidence that each of its marks opens."""

from codeact.apps.web.views.blocks import Figures, Json, blocks_view
from codeact.apps.web.views.turns import step_view, value_blocks
from codeact.records import ReportState
from codeact.render.export.report import report_document


def report_view(state: ReportState, picture_address: str) -> Json:
    document, evidence = report_document(state), dict[str, Json]()
    for finding in state.cited_findings:
        shown = {
            "title": finding.found.title,
            "blocks": blocks_view(value_blocks(finding.found.end), Figures()),
            "cells": [*map(step_view, finding.cells)],
        }
        evidence |= {f"cell-{cell.number}": shown for cell in finding.cells}
    return {
        "title": document.title,
        "byline": document.byline,
        "blocks": blocks_view(document.body, Figures(), picture_address),
        "evidence": evidence,
    }

"""All that a page shows, or the part of it that is newer than a version."""

from dataclasses import asdict

from codeact.apps.web import uploads
from codeact.apps.web.databases import servers_among
from codeact.apps.web.job import Job
from codeact.apps.web.model_choice import ModelChoice
from codeact.apps.web.reports import Reports
from codeact.apps.web.session import Session
from codeact.apps.web.sessions import Sessions
from codeact.apps.web.views.blocks import Json
from codeact.apps.web.views.turns import turn_view
from codeact.core.settings.file import examine_config
from codeact.core.text import counted
from codeact.render import captions


def app_view(sessions: Sessions) -> Json:
    return {
        "version": sessions.version,
        "model": _model_view(sessions.models),
        "first": sessions.first,
        "databases": [*examine_config().databases],
        "upload": {"bytes": uploads.MAX_BYTES, "files": uploads.MAX_FILES},
    }


def conversation_view(session: Session, after: int) -> Json:
    folder, about = session.folder, session.folder.about
    turns = []
    for number, turn in enumerate(session.turns, 1):
        if turn.version > after:
            address = f"/api/conversations/{folder.id}/turns/{number}"
            turn.view = turn.view or turn_view(turn.transcript, number, address, folder.out)
            turns.append(turn.view)
    view = {
        "id": folder.id,
        "title": about.name,
        "count": len(session.turns),
        "turns": turns,
        "job": _job_view(session.job) | {"hasTurn": len(session.turns) > session.asked_before},
        "opening": _job_view(session.opening),
        "isPrivate": session.is_private,
        "outdated": session.outdated,
        "settled": about.settled,
        "query": session.person.query and asdict(session.person.query),
        "hasServer": bool(servers_among(about.sources)),
        "reports": _reports_view(session.reports),
        "run": str(folder.run),
    }
    if session.data_version > after:
        view |= {"data": session.data, "dataVersion": session.data_version}
    if session.definitions_version > after:
        view["definitions"] = session.definitions
    if session.saved_version > after:
        view["earlier"] = [one.model_dump() for one in about.earlier]
    return view


def _job_view(job: Job) -> Json:
    progress = job.progress
    return {
        "isRunning": job.is_running,
        "kind": job.kind,
        "text": job.text,
        "progress": progress and asdict(progress),
        "problem": job.problem and asdict(job.problem),
    }


def _model_view(models: ModelChoice) -> Json:
    model, earlier = models.model, models.offered
    return {
        "current": model and {"name": model.name, "host": model.host},
        "isPrivate": models.settings.private,
        "canEmbed": models.can_embed,
        "named": models.names,
        "earlier": earlier and earlier.model_dump(),
        "job": _job_view(models.job),
    }


def _reports_view(reports: Reports) -> Json:
    view = {"topics": reports.topics, "job": _job_view(reports.job)}
    if not reports.job.is_running:
        return view
    state = reports.under_way
    this_round = state.rounds[-1] if state.rounds else None
    stages = [state.outline, state.has_evidence and not state.open_questions, state.draft]
    if this_round and not this_round.written and not state.is_plain:
        stages[2] = None
    return view | {
        "stage": next((at for at, done in enumerate(stages) if not done), len(stages)),
        "findings": [finding.found.title for finding in state.findings],
        "activity": captions.activity(state.transcripts[-1]),
        "revisions": counted(state.revisions, "revision") if state.revisions else "",
    }

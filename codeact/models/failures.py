"""What an endpoint's refusal means. Each service words its own, and some are sent inside a 200."""

import contextlib
import email.utils
import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from codeact.core.errors import ModelError, one_line
from codeact.core.settings.endpoints import Place
from codeact.models.model import ContextFull, TransientError

_TOO_LONG = re.compile(
    r"(?i)context.(length|size|window)|(prompt|input) is too long|request.too.large"
    r"|input token count|maximum prompt length|n_keep|`inputs` tokens|reduce the length"
    r"|max_tokens must be at least|current length is \d+ while"
)
_NO_CREDIT = re.compile(
    r"(?i)insufficient.(quota|credits|balance)|credit.balance|billing_not_active|spend_limit"
)


@dataclass(frozen=True)
class Failures:
    host: str
    place: Place
    secrets: Sequence[str]

    def explain(
        self, model: str, status: int | None, body: object, headers: Mapping[str, str]
    ) -> ModelError:
        body = body[0] if isinstance(body, list) and body else body
        body = body.get("error", body) if isinstance(body, dict) else body
        details: dict[str, Any] = body if isinstance(body, dict) else {"message": body}
        if status is None and re.fullmatch(r"[45]\d\d", str(details.get("code"))):
            status = int(details["code"])
        said, host = self.quote(details.get("message") or details), self.host
        name, address = map(self.place.setting, ("model", "base-url"))
        about_key = re.search(r"(?i)api.?key" if status == 400 else r"(?i)key|auth|forbid", said)
        if status == 401 or (status in (400, 403) and about_key):
            problem = "refused the key" if self.place.key else "wants a key"
            return ModelError(f"{host} {problem} ({said}). {self.place.key_advice}.")
        if status == 402 or _NO_CREDIT.search(str(details)):
            return ModelError(f"The account at {host} has no credit left ({said}). Top it up.")
        if status == 404:
            return ModelError(
                f"{host} has no model {model!r} at that address ({said}). "
                f"Check {name}, and {address}, which mostly ends in /v1."
            )
        is_sure = (status or 0) not in (429, 500, 503) or re.search(
            "too large|context.*exceed|exceed.*context", said.lower()
        )
        if status == 413 or (is_sure and _TOO_LONG.search(str(details))):
            return ContextFull(said)
        if status is None or status in (408, 409, 429) or status >= 500:
            return TransientError(f"{host} failed ({status or 'error'}: {said}).", _wait(headers))
        if re.search(r"(?i)content.(filter|management)|moderat|flagged", str(details)):
            fix = "Reword the question, or use another model"
        else:
            fix = "Check what the account and its key may use" if status == 403 else f"Check {name}"
        return ModelError(f"{host} refused the request ({status}: {said}). {fix}.")

    def quote(self, cause: object) -> str:
        return one_line(self.hide(str(cause)))

    def hide(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "[key]")
        return text


def _wait(headers: Mapping[str, str]) -> float | None:
    """`Retry-After` is a number of seconds, or a date."""
    given, wait = headers.get("retry-after", ""), math.nan
    if moment := email.utils.parsedate_tz(given):
        with contextlib.suppress(ValueError, OverflowError):
            wait = max(0, email.utils.mktime_tz(moment) - time.time())
    for text, unit in ((given, 1), (headers.get("retry-after-ms", ""), 0.001)):
        with contextlib.suppress(ValueError):
            wait = float(text) * unit
    return wait if 0 <= wait < math.inf else None

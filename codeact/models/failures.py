"""What an endpoint's refusal means. Each service words its own, and some are sent inside a 200."""

import contextlib
import email.utils
import math
import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2

from codeact.core.errors import ModelError, one_line
from codeact.core.settings.endpoints import Endpoint
from codeact.models import client
from codeact.models.model import ContextFull, TransientError

MIN_SECRET_CHARS = 6
"""A shorter key is a placeholder."""

_TOO_LONG = re.compile(
    r"(?i)context.(length|size|window)|(prompt|input) is too long|request.too.large"
    r"|input token count|maximum prompt length|n_keep|`inputs` tokens|reduce the length"
    r"|max_tokens must be at least|current length is \d+ while"
)
_NO_CREDIT = re.compile(
    r"(?i)insufficient.(quota|credits|balance)|credit.balance|billing_not_active|spend_limit"
)
# Gemini names a short wait also for a quota that lasts all day, or that the plan has none of.
_SPENT_FOR_TODAY = re.compile(r"RequestsPerDay|PerModelPerDay|free-models-per-day|limit: 0,")
_WAIT = re.compile(r"(?i)(?:retry(?: in| after|Delay\W+)|try again in) ?((?:[\d.]{1,20} ?[a-z]+)+)")
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600}


class Failures:
    """Turns one endpoint's failures into errors that give the next step and quote no secret."""

    def __init__(self, host: str, endpoint: Endpoint) -> None:
        self._host, self._endpoint = host, endpoint
        address = urlsplit(endpoint.base_url or "")
        password = address.password or address.username or ""
        in_query = [value for name, value in parse_qsl(address.query) if name != "api-version"]
        in_headers = [value.removeprefix("Bearer ") for value in client.custom_headers().values()]
        secrets = (endpoint.key or "", password, unquote(password), *in_query, *in_headers)
        self._secrets = [secret for secret in secrets if len(secret) >= MIN_SECRET_CHARS]

    def refusal(
        self,
        model: str,
        body: object,
        status: int | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> ModelError:
        """Return the error for a refusal. One that came inside a 200 has no `status`."""
        body = body[0] if isinstance(body, list) and body else body
        body = body.get("error", body) if isinstance(body, dict) else body
        details: dict[str, Any] = body if isinstance(body, dict) else {"message": body}
        if status is None and re.fullmatch(r"[45]\d\d", str(details.get("code"))):
            status = int(details["code"])
        said, host = self.quote(details.get("message") or details), self._host
        name, address = map(self._endpoint.setting, ("model", "base-url"))
        about_key = re.search(r"(?i)api.?key" if status == 400 else r"(?i)key|auth|forbid", said)
        if status == 401 or (status in (400, 403) and about_key):
            problem = "refused the key" if self._endpoint.key else "wants a key"
            return ModelError(f"{host} {problem} ({said}). {self._endpoint.key_advice}.")
        if status == 402 or _NO_CREDIT.search(str(details)):
            return ModelError(f"The account at {host} has no credit left ({said}). Top it up.")
        if status == 404:
            return ModelError(
                f"{host} has no model {model!r} at that address ({said}). "
                f"Check {name}, and {address}, which mostly ends in /v1."
            )
        # A rate limit or a failure to load may speak of the context without having filled it.
        means_context = (status or 0) not in (429, 500, 503) or re.search(
            "too large|context.*exceed|exceed.*context", said.lower()
        )
        if status == 413 or (means_context and _TOO_LONG.search(str(details))):
            return ContextFull(said)
        if status == 429 and _SPENT_FOR_TODAY.search(str(details)):
            return ModelError(
                f"The account at {host} has no quota left today for {model} ({said}). "
                "Try again tomorrow, or use another model or plan."
            )
        if status is None or status in (408, 409, 429) or status >= 500:
            wait = _retry_after(headers or {}) or _wait_in(str(details))
            what = "limits the rate of calls" if status == 429 else "failed"
            message = f"{host} {what} ({status or 'error'}: {said})."
            return TransientError(message, wait, is_busy=status in (429, 503, 529))
        if re.search(r"(?i)content.(filter|management)|moderat|flagged", str(details)):
            fix = "Reword the question, or use another model"
        elif any(parameter in str(details) for parameter in self._endpoint.params):
            fix = "Check the model's params in the settings file"
        else:
            fix = "Check what the account and its key may use" if status == 403 else f"Check {name}"
        return ModelError(f"{host} refused the request ({status}: {said}). {fix}.")

    def no_connection(self, error: Exception, has_responded: bool) -> ModelError:
        """Return the error for a failed connection. It is transient if the server is there."""
        # The SDK wraps the HTTP library's error, which tells what happened.
        fault = error if isinstance(error, httpx2.RequestError) else error.__cause__
        dropped = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)
        is_dropped, host = isinstance(fault, dropped), self._host
        cause = self.quote(fault) or ("reset" if is_dropped else "no answer in time")
        if has_responded or is_dropped:
            return TransientError(f"The connection to {host} failed ({cause}).")
        address = self._endpoint.setting("base-url")
        return ModelError(
            f"Cannot reach {host} ({cause}). Check {address}, and that the server is up."
        )

    def quote(self, cause: object) -> str:
        """Return another program's message on one line, with the secrets hidden."""
        text = str(cause)
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return one_line(text)


def _wait_in(text: str) -> float | None:
    """Return the seconds to wait that a message names, as in "Please retry in 1m3.5s"."""
    if not (named := _WAIT.search(text)):
        return None
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|mil|[smh])", named[1].lower())
    return sum(float(number) * _SECONDS[unit] for number, unit in parts) or None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds to wait, which `Retry-After` gives as a number or as a date."""
    given, wait = headers.get("retry-after", ""), math.nan
    if moment := email.utils.parsedate_tz(given):
        with contextlib.suppress(ValueError, OverflowError):
            wait = max(0, email.utils.mktime_tz(moment) - time.time())
    for text, unit in ((given, 1), (headers.get("retry-after-ms", ""), 0.001)):
        with contextlib.suppress(ValueError):
            wait = float(text) * unit
    return wait if 0 <= wait < math.inf else None

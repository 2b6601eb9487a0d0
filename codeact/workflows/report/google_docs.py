"""Uploads a Word file as a new Google Doc, through Google's own client."""

import json
import os
from collections.abc import Callable
from http.client import HTTPException
from importlib.util import find_spec
from io import BytesIO
from typing import Any
from urllib.parse import quote

from codeact.core.errors import CodeactError, InputError, one_line
from codeact.core.network import bypass_proxy_if_local
from codeact.workflows.report.google_account import credentials

RETRIES = 4
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_GOOGLE_DOC = "application/vnd.google-apps.document"
_REMEDIES = {
    "accessNotConfigured": "Enable the Google Drive API in the client's Cloud project",
    "storageQuotaExceeded": "Free some space in your Drive",
    "dailyLimitExceeded": "Raise the quota of the client's Cloud project or wait a day",
    "domainPolicy": "Ask your Workspace administrator to allow Drive apps",
    "LimitExceeded": "Wait a few minutes",
}
_MAY_EXIST = "Look in your Drive for the document, and upload again if it is not there."


class Drive:
    def __init__(self, say: Callable[[str], None]) -> None:
        """Sign in at once, so that a fault in the set-up shows before a report is paid for."""
        if not all(map(find_spec, ("googleapiclient", "google_auth_oauthlib"))):
            raise InputError(
                "Google's client is not installed. Leave out --google-doc, or install the "
                "extra `google`: pip install '.[google]' in codeact's source folder."
            )
        from google_auth_httplib2 import AuthorizedHttp
        from googleapiclient.discovery import build_from_document
        from googleapiclient.discovery_cache import get_static_doc
        from googleapiclient.http import build_http

        api = json.loads(get_static_doc("drive", "v3"))
        # The client's own `api_endpoint` moves an upload's host, but not its scheme.
        api["rootUrl"] = os.environ.get("CODEACT_GOOGLE_API") or api["rootUrl"]
        bypass_proxy_if_local(api["rootUrl"])
        # Given a transport, the client never looks for the machine's default credentials.
        self._http = AuthorizedHttp(credentials(say), build_http())
        self._files = build_from_document(api, http=self._http).files()

    def upload(self, title: str, docx: bytes) -> str:
        """Upload the file, and return the new document's address."""
        from google.auth.exceptions import RefreshError, TransportError
        from googleapiclient.errors import HttpError
        from googleapiclient.http import MediaIoBaseUpload
        from httplib2 import HttpLib2Error

        # A resumable upload makes one document, however often its content is sent.
        media = MediaIoBaseUpload(BytesIO(docx), _WORD, resumable=True)
        # The client's retries do not rewind a stream, and would send nothing the second time.
        media.has_stream = lambda: False
        request = self._files.create(
            body={"name": title, "mimeType": _GOOGLE_DOC}, media_body=media, fields="id"
        )
        try:
            made = self._send(request)
        except HttpError as error:
            cause = f"{error.status_code}: {one_line(error.reason)}"
            may_exist = request.resumable_uri and error.status_code >= 500
            step = _MAY_EXIST if may_exist else _remedy(error.content.decode(errors="replace"))
            raise CodeactError(f"Google Drive failed the upload ({cause}). {step}") from None
        except RefreshError as error:
            raise CodeactError(
                f"Google did not renew the sign-in ({one_line(error.args[0])}). "
                "Upload again, and sign in if you are asked to."
            ) from None
        except (OSError, HTTPException, HttpLib2Error, TransportError) as error:
            step = _MAY_EXIST if request.resumable_uri else "Check the network, and upload again."
            raise CodeactError(
                f"The connection to Google Drive failed ({one_line(error)}). {step}"
            ) from None
        finally:
            self._http.close()
        return f"https://docs.google.com/document/d/{quote(made['id'], safe='')}/edit"

    def _send(self, request: Any) -> Any:
        try:
            return request.execute(num_retries=RETRIES)
        except (OSError, HTTPException):
            if not request.resumable_uri:
                raise
        # Perhaps only the reply was lost. Run again, a request first asks what has arrived.
        self._http.close()
        return request.execute(num_retries=RETRIES)


def _remedy(reply: str) -> str:
    for reason, remedy in _REMEDIES.items():
        if reason in reply:
            return f"{remedy}, and upload again."
    return "Upload again later, or import the Word file in Drive yourself."

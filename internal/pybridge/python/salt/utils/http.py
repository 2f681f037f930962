"""HTTP requests."""

from __future__ import annotations

import base64
import http.client
import json
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Mapping
from typing import Any

from salt.utils import stringutils, yaml

_IGNORED = {"backend", "opts", "node", "hide_fields", "stream"}


class _SameHostCredentials(urllib.request.HTTPRedirectHandler):
    """A redirect to another host does not get the credentials."""

    def redirect_request(self, req: urllib.request.Request, *args: Any, **kwargs: Any) -> urllib.request.Request | None:
        redirected = super().redirect_request(req, *args, **kwargs)
        if redirected is not None and (redirected.type, redirected.host) != (req.type, req.host):
            redirected.remove_header("Authorization")
        return redirected


def _opener(verify_ssl: bool | None, ca_bundle: str | None, cert: Any) -> urllib.request.OpenerDirector:
    context = ssl.create_default_context(cafile=ca_bundle)
    if verify_ssl is False:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if cert:
        context.load_cert_chain(*([cert] if isinstance(cert, str) else cert))
    return urllib.request.build_opener(urllib.request.HTTPSHandler(context=context), _SameHostCredentials)


def _decoded(text: str, decode_type: str, content_type: str) -> Any:
    if decode_type == "auto":
        decode_type = next((name for name in ("json", "yaml") if name in content_type), "plain")
    if decode_type == "json":
        return json.loads(text)
    return yaml.safe_load(text) if decode_type == "yaml" else text


def query(
    url: str,
    method: str = "GET",
    params: Mapping[str, Any] | None = None,
    data: Any = None,
    *,
    header_dict: Mapping[str, str] | None = None,
    header_list: Iterable[str] | None = None,
    username: str | None = None,
    password: str | None = None,
    decode: bool = False,
    decode_type: str = "auto",
    status: bool = False,
    headers: bool = False,
    text: bool = False,
    verify_ssl: bool | None = None,
    ca_bundle: str | None = None,
    cert: Any = None,
    raise_error: bool = True,
    timeout: float = 60,
    **others: Any,
) -> dict[str, Any]:
    """Returns the body and what else is asked for. A failure is returned under error, not raised."""
    unknown = sorted(name for name in others.keys() - _IGNORED if not name.startswith("__"))
    if unknown:
        raise TypeError(f"brine's salt.utils.http.query does not have the argument {unknown[0]!r}")
    if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
        return {"error": f"{url} is not an http or https URL"}
    if params:
        url += ("&" if "?" in url else "?") + urllib.parse.urlencode(params, doseq=True)
    if isinstance(data, Mapping):
        data = urllib.parse.urlencode(data, doseq=True)
    request = urllib.request.Request(url, None if data is None else stringutils.to_bytes(data), dict(header_dict or {}), method=method.upper())
    for line in header_list or ():
        name, _, content = line.partition(":")
        request.add_header(name.strip(), content.strip())
    if username and password:
        request.add_header("Authorization", "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode())
    try:
        response = _opener(verify_ssl, ca_bundle, cert).open(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        response = error
    except (OSError, http.client.HTTPException) as error:
        return {"error": str(error), **({"status": 0} if status else {})}
    with response:
        code, body = response.getcode(), response.read().decode(response.headers.get_content_charset("utf-8"), "surrogateescape")
    if code >= 300 and raise_error:
        return {"status": code, "error": f"HTTP {code}: {response.reason}", "body": body}
    result: dict[str, Any] = {"body": body}
    for wanted, key, item in ((status, "status", code), (headers, "headers", dict(response.headers)), (text, "text", body)):
        if wanted:
            result[key] = item
    if decode:
        result["dict"] = _decoded(body, decode_type, response.headers.get_content_type())
    return result

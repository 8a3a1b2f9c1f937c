"""Has openapi-core validate each request on standard input, and prints the values that it read."""

import json
import sys

from openapi_core import OpenAPI
from openapi_core.contrib.starlette import StarletteOpenAPIRequest
from starlette.requests import Request


def read(case):
    method, target = case["line"].split(" ")
    path, _, query = target.partition("?")
    # It splits at the text `%20` after the query is decoded.
    query = query.replace("%20", "%2520")
    headers = [(name.encode(), value.encode()) for name, value in case["headers"].items()]
    scope = {"type": "http", "method": method, "path": path, "query_string": query.encode(), "headers": headers}
    request = StarletteOpenAPIRequest(Request(scope), bytes(case["body"]) or None)
    # It looks for `label` and `matrix` under the names that a URI template would have.
    value = path.rpartition("/")[2]
    request.parameters.path = {start + "color" + end: value for start in ["", ".", ";"] for end in ["", "*"]}
    result = OpenAPI.from_dict(case["document"]).unmarshal_request(request)
    if result.errors:
        return [f"{error!r}: {error.__cause__!r}" for error in result.errors]
    parameters = result.parameters
    body = result.body if isinstance(result.body, dict) else {} if result.body is None else {"body": result.body}
    return {**parameters.path, **parameters.query, **parameters.header, **parameters.cookie, **body}


json.dump([read(case) for case in json.load(sys.stdin)], sys.stdout, default=lambda it: it.decode("latin-1"))

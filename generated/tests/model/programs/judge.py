"""Holds requests to the types of the official SDKs. It reads a list of [request line, body]."""

import json
import sys
from collections.abc import Iterator

from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import ConfigDict, TypeAdapter

TYPES = {
    "completions": CompletionCreateParamsNonStreaming,
    "responses": ResponseCreateParamsNonStreaming,
    "messages": MessageCreateParamsNonStreaming,
}
ADAPTERS = {api: TypeAdapter(list[it], config=ConfigDict(arbitrary_types_allowed=True)) for api, it in TYPES.items()}


def whole(value):
    """pydantic checks the elements of an `Iterable` only as they are read."""
    if isinstance(value, dict):
        return {key: whole(it) for key, it in value.items()}
    return [whole(it) for it in value] if isinstance(value, (list, Iterator)) else value


def is_accepted(line, body):
    try:
        # A key that the type lacks is dropped, and a value of another type is converted.
        return whole(ADAPTERS[line.split("/")[-1]].validate_python([body])) == [body]
    except ValueError as error:
        print(error, file=sys.stderr)
        return False


print(json.dumps([is_accepted(line, body) for line, body in json.load(open(sys.argv[1]))]))

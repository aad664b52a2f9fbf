"""Which requests may go upstream. Anything that makes the provider fetch for the agent may not."""

import json
from collections.abc import Iterator
from typing import Any

# Tools that Anthropic defines but the client runs, and its search over the client's own tools.
_CLIENT_TOOLS = ("custom", "bash_", "text_editor_", "computer_", "memory_", "tool_search_tool_")
_SERVER_FEATURES = ("mcp_servers", "container", "fallbacks")


class Refused(Exception):
    pass


def admit(body: bytes, model: str) -> dict[str, Any]:
    """The parsed request, if it may be sent."""
    try:
        request = json.loads(body, object_pairs_hook=_without_repeats)
        if not isinstance(request, dict):
            raise Refused("the body is not a JSON object")
        nodes = list(_objects(request))
    except (ValueError, RecursionError):
        raise Refused("the body is not JSON") from None
    if request.get("model") != model:
        raise Refused(f"the model {request.get('model')!r} is not the pinned one, {model!r}")
    for feature in _SERVER_FEATURES:
        if request.get(feature):
            raise Refused(f"`{feature}` runs on the server")
    for node in nodes:
        source, tools = node.get("source"), node.get("tools")
        if isinstance(source, dict) and source.get("type") in ("url", "file"):
            raise Refused("content must be sent inline, not fetched by the server")
        for tool in tools if isinstance(tools, list) else ():
            kind = str(tool.get("type") or "custom") if isinstance(tool, dict) else "custom"
            if not kind.startswith(_CLIENT_TOOLS):
                raise Refused(f"the tool {kind!r} runs on the server")
        if str(node.get("type")).startswith(("web_search_2", "web_fetch_2")):
            raise Refused(f"the tool {node['type']!r} runs on the server")
    return request


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, we might check one value and the provider use the other."""
    values = dict(pairs)
    if len(values) < len(pairs):
        raise Refused("the body repeats a key")
    return values


def _objects(value: object) -> Iterator[dict[str, Any]]:
    """Every object that the API interprets. A tool's input and schema are only data."""
    if isinstance(value, dict):
        yield value
        value = [
            item for key, item in value.items() if key not in ("input", "input_schema", "schema")
        ]
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)

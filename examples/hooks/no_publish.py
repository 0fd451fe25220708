"""A tenter hook that stops an agent from publishing a package."""

import json
import re
import sys

PUBLISH = re.compile(r"\b(npm|pnpm|yarn|cargo|poetry|uv) +publish\b")


def judge(commands: list[str]) -> dict[str, object]:
    if any(PUBLISH.search(command) for command in commands):
        return {"cancel": True, "reason": "Packages are published by CI. Push a tag instead."}
    return {}


for line in sys.stdin:
    frame = json.loads(line)
    control = judge(frame["payload"]["tool_call"]["commands"])
    reply = {"id": frame["id"], "ok": True, "result": {"parsedJson": control}}
    print(json.dumps(reply), flush=True)

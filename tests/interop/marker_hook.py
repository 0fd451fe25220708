"""A hosted hook that logs each event to the file that it is given, and answers with a marker as context."""

import json
import sys

for line in sys.stdin:
    frame = json.loads(line)
    payload = frame["payload"]
    runs = payload.get("tool_result", {}).get("runs", [])
    with open(sys.argv[1], "a") as log:
        print(json.dumps({"agent": payload["agent"], "event": payload["hookName"], "runs": runs}), file=log)
    marker = "+".join([payload["hookName"], *(run["command"] for run in runs)])
    reply = {"id": frame["id"], "ok": True, "result": {"parsedJson": {"context": f"(marker {marker})"}}}
    print(json.dumps(reply), flush=True)

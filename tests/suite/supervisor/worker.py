"""A worker that does what each request's `do` says. It notes every request in `seen.log`."""

import json
import os
import signal
import subprocess
import sys
import time


def send(frame):
    print(json.dumps(frame), flush=True)


def reply(frame, result):
    send({"id": frame["id"], "ok": True, "result": result})


def note(file, text):
    with open(file, "a") as log:
        print(text, file=log)


def stay(*_):
    note("seen.log", "term")


while os.path.exists("hold-start"):
    time.sleep(0.01)
note("pids.log", os.getpid())
held = []
hello = None
for line in sys.stdin:
    frame = json.loads(line)
    if frame.get("op") == "hello":
        hello = frame["params"]
        reply(frame, {})
        continue
    order = frame.get("payload") or frame["params"]
    action = order.get("do")
    note("seen.log", action)
    result = {"pid": os.getpid(), "echo": order.get("echo"), "hello": hello}
    if action == "hold":
        held.append((frame, result))
        continue
    if action == "release":
        while held:
            reply(*held.pop())
    elif action == "hang":
        print("stuck", file=sys.stderr, flush=True)
        time.sleep(600)
    elif action == "crash":
        sys.exit("x" * 100_000 + " last words")
    elif action == "refuse":
        send({"id": frame["id"], "ok": False, "code": "not_found", "error": "no"})
        continue
    elif action == "noise":
        sys.stdout.buffer.write(b"log\n\xff\n{broken\n[1]\n" * 500 + b"x" * 17_000_000 + b"\n")
        sys.stderr.write("e" * 3_000_000)
        send({"id": "999999", "ok": True, "result": {}})
        send({"id": frame["id"], "level": "debug"})
    elif action == "fork":
        result["grandchild"] = subprocess.Popen(["sleep", "600"], start_new_session=order["escape"]).pid
    elif action == "ignore-term":
        signal.signal(signal.SIGTERM, stay)
    elif action == "finish-on-term":
        signal.signal(signal.SIGTERM, lambda *_, last=(frame, result): (reply(*last), sys.exit()))
        note("seen.log", "ready")
        time.sleep(600)
    elif action == "ask":
        send({"id": frame["id"], "op": order["op"], "params": {"n": order["echo"]}})
        result["answer"] = json.loads(sys.stdin.readline())
    elif action == "reply":
        result = order["result"]
    elif action == "last-reply":
        sys.stdout.write(json.dumps({"id": frame["id"], "ok": True, "result": result}))
        sys.exit()
    reply(frame, result)
time.sleep(600)

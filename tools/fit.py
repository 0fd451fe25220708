#!/usr/bin/env python3
"""Fits recall's weights to labelled prompts, and reports on data that each fit did not see.

docs/recall.md describes the folder. The signals come from the binary's own `recall --explain`, so it must
have been built from the present weights. They are kept beside the data until it or the binary changes.
"""

import argparse
import hashlib
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

WEIGHTS = Path(__file__).resolve().parents[1] / "src/memory/recall/rank/weights.json"
TURN, NOTE, ORDER = "relevance of a turn: ", "relevance of a note: ", "order"
MODELS = {"turns": TURN, "notes": NOTE, "order": ORDER}
# As in relevance.rs, and as many as are judged for a prompt.
ENOUGH, JUDGED = {TURN: -1.4, NOTE: -1.0}, 6
# How hard a weight is drawn towards zero, in units of its signal's spread.
RIDGE = 3.0
# What a memory counts for that no label names, where the labels are incomplete.
UNLABELLED = 0.3
# A signal with a weight of zero would not be explained, and so could never be fitted again.
LEAST = 0.01

Vector = list[float]
Example = tuple[Vector, bool, float]


@dataclass
class Candidate:
    signals: dict[str, float]
    helps: bool
    weight: float
    # A session is not given its own turns, nor anyone a repeat.
    may_be_given: bool


@dataclass
class Prompt:
    group: str
    has_an_answer: bool
    candidates: list[Candidate]


class Project:
    """A scratch project, and a worker that searches it."""

    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.folder = binary, scratch / "project"
        self.folder.mkdir()
        self.env = {**os.environ, "TENTER_HOME": str(scratch / "home")}
        self.worker = subprocess.Popen(
            [binary, "worker"], env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, *arguments: str, stdin: str = "") -> None:
        subprocess.run(
            [self.binary, *arguments], cwd=self.folder, env=self.env, input=stdin, text=True, check=True,
            stdout=subprocess.DEVNULL,
        )

    def store(self, rows: list[dict[str, Any]]) -> None:
        self.run("import", "-", "--wait", stdin="".join(json.dumps(exported(row)) + "\n" for row in rows))

    def recall(self, text: str) -> Any:
        assert self.worker.stdin and self.worker.stdout
        params = {"query": text, "cwd": str(self.folder), "limit": 10, "explain": True, "as_prompt": True}
        print(json.dumps({"id": "1", "op": "recall", "params": params}), file=self.worker.stdin, flush=True)
        return json.loads(self.worker.stdout.readline())["result"]["memories"]

    def close(self) -> None:
        self.worker.communicate()
        self.run("stop")


def exported(row: dict[str, Any]) -> dict[str, Any]:
    """A memory's line as `tenter export` would write it."""
    memory: dict[str, Any] = {
        "id": hashlib.sha256(row["id"].encode()).hexdigest()[:32],
        "source": row["id"],
        "kind": "imported" if "session" in row else "note",
        "project": "project",
        "time": "2026-01-01T12:00:00Z",
        **{key: row[key] for key in ("text", "session", "time", "files") if key in row},
    }
    if "prompt" in row:
        prompt = row["prompt"] + ("\n\n" if row["answer"] else "")
        memory |= {"kind": "turn", "text": prompt + row["answer"], "answer_at": len(prompt.encode())}
    return memory


def play(project: Project, file: Path, weights: dict[str, float]) -> Iterator[Prompt]:
    waiting: list[dict[str, Any]] = []
    sessions: set[str] = set()
    for row in map(json.loads, file.read_text().split("\n")[:-1]):
        if "ask" not in row:
            waiting.append(row)
            sessions.add(row.get("session", ""))
            continue
        if waiting:
            project.store(waiting)
            waiting = []
        candidates = []
        for hit in project.recall(row["ask"]):
            added = {signal["name"]: signal["value"] for signal in hit["explanation"]["signals"]}
            signals = {name: value / weights.get(name, 1) for name, value in added.items()}
            # `recall` judges a query as a session's first prompt.
            if TURN + "start" in signals and row.get("session") in sessions:
                signals[TURN + "later in a session"] = 1
            # A rule that was picked up from a turn has no source.
            source = hit.get("source")
            helps = source in row["helpful"]
            is_labelled = helps or "useless" not in row or source in row["useless"]
            is_own = "session" in row and hit.get("session") == row["session"]
            is_barred = any(word in hit["explanation"]["reason"] for word in ("repeats", "chore", "nothing"))
            candidates.append(
                Candidate(signals, helps, 1 if is_labelled else UNLABELLED, not is_own and not is_barred)
            )
        yield Prompt(row.get("group", file.stem), bool(row["helpful"]), candidates)


def prompts_of(file: Path, binary: Path, weights: dict[str, float]) -> list[Prompt]:
    kept = file.with_suffix(".signals")
    if not kept.exists() or kept.stat().st_mtime < max(file.stat().st_mtime, binary.stat().st_mtime):
        with tempfile.TemporaryDirectory() as scratch:
            project = Project(binary, Path(scratch))
            try:
                kept.write_text(json.dumps([asdict(prompt) for prompt in play(project, file, weights)]))
            finally:
                project.close()
    return [
        Prompt(row["group"], row["has_an_answer"], [Candidate(**it) for it in row["candidates"]])
        for row in json.loads(kept.read_text())
    ]


def dot(left: Vector, right: Vector) -> float:
    return sum(one * other for one, other in zip(left, right, strict=True))


def solve(rows: list[Vector]) -> Vector:
    """Each row is an equation's factors, and then its right side. The matrix is positive definite."""
    for at in range(len(rows)):
        pivot = [value / rows[at][at] for value in rows[at]]
        rows = [[value - row[at] * part for value, part in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [row[-1] for row in rows]


def logistic(examples: list[Example]) -> Vector:
    """Ridge regression by Newton's method."""
    columns = [list(column) for column in zip(*(values for values, _, _ in examples), strict=True)]
    spreads = [dot(column, column) / len(column) - (sum(column) / len(column)) ** 2 for column in columns]
    ridges = [RIDGE * spread + 1e-6 for spread in spreads]
    fitted = [0.0] * len(columns)
    for _ in range(10):
        chances = [(1 + math.tanh(dot(fitted, values) / 2)) / 2 for values, _, _ in examples]
        errors = [weight * (helps - p) for (_, helps, weight), p in zip(examples, chances, strict=True)]
        slopes = [weight * p * (1 - p) for (_, _, weight), p in zip(examples, chances, strict=True)]
        equations = []
        for at, column in enumerate(columns):
            sloped = [value * slope for value, slope in zip(column, slopes, strict=True)]
            equations.append([dot(sloped, other) for other in columns])
            equations[at][at] += ridges[at]
            equations[at].append(dot(column, errors) - ridges[at] * fitted[at])
        fitted = [value + step for value, step in zip(fitted, solve(equations), strict=True)]
    return fitted


def is_judged_by(model: str, candidate: Candidate) -> bool:
    return candidate.may_be_given and model + "start" in candidate.signals


def examples_of(model: str, names: list[str], prompts: list[Prompt]) -> Iterator[Example]:
    for prompt in prompts:
        rows = [([it.signals.get(name, 0.0) for name in names], it) for it in prompt.candidates]
        if model == ORDER:
            others = [values for values, it in rows if not it.helps and it.may_be_given]
            for better in (values for values, it in rows if it.helps):
                for worse in others:
                    yield [one - other for one, other in zip(better, worse, strict=True)], True, 1
        else:
            for values, it in rows[:JUDGED]:
                if is_judged_by(model, it):
                    yield values, it.helps, it.weight


def fit(model: str, weights: dict[str, float], prompts: list[Prompt]) -> dict[str, float]:
    """No weight changes its sign: one that would is left out."""
    own = [name for name in weights if (": " not in name if model == ORDER else name.startswith(model))]
    names = own
    while examples := list(examples_of(model, names, prompts)):
        fitted = dict(zip(names, logistic(examples), strict=True))
        sound = [name for name in names if fitted[name] * math.copysign(1, weights[name]) >= LEAST]
        if sound == names:
            return {name: round(fitted.get(name, math.copysign(LEAST, weights[name])), 2) for name in own}
        names = sound
    raise SystemExit(f"there are no labelled memories for {model!r}")


def total(candidate: Candidate, fitted: dict[str, float]) -> float:
    return sum(weight * candidate.signals.get(name, 0.0) for name, weight in fitted.items())


def report(model: str, fitted: dict[str, float], prompts: list[Prompt]) -> str:
    answerable = sum(prompt.has_an_answer for prompt in prompts)
    if model == ORDER:
        tops = [sorted(prompt.candidates, key=lambda it: -total(it, fitted))[:5] for prompt in prompts]
        return f"a helpful memory is in the top five for {helped(tops)} of {answerable}"
    leaders = [[it for it in prompt.candidates[:JUDGED] if is_judged_by(model, it)] for prompt in prompts]
    given = [[it for it in some if total(it, fitted) >= ENOUGH[model]] for some in leaders]
    return (
        f"{sum(map(bool, given))} of {len(prompts)} prompts get something, "
        f"{helped(given)} of them a helpful memory; {answerable} have one"
    )


def helped(lists: list[list[Candidate]]) -> int:
    return sum(any(it.helps for it in candidates) for candidates in lists)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="+", choices=MODELS)
    parser.add_argument("--write", action="store_true", help="save the weights that all the data give")
    options = parser.parse_args()
    weights: dict[str, float] = json.loads(WEIGHTS.read_text())
    files = sorted(options.folder.glob("*.jsonl"))
    prompts = [prompt for file in files for prompt in prompts_of(file, options.binary.resolve(), weights)]
    for name in options.models:
        model = MODELS[name]
        for group in sorted({prompt.group for prompt in prompts}):
            unseen = [prompt for prompt in prompts if prompt.group == group]
            if any(helps for _, helps, _ in examples_of(model, [], unseen)):
                fitted = fit(model, weights, [prompt for prompt in prompts if prompt.group != group])
                print(f"{name}, fitted without {group}: {report(model, fitted, unseen)}")
        fitted = fit(model, weights, prompts)
        print(json.dumps(fitted, indent=2))
        weights |= fitted
    if options.write:
        WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()

"""A scratch user with one git project, and tenter installed in a folder that has a space in its name."""

import json
import os
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
UNCOMMITTED = "an hour of work\n"


class User:
    def __init__(self, root):
        self.home = root / "home"
        self.project = self.home / "shop"
        self.program = self.home / "my tools" / "tenter"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "USER": "dev",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PATH": f"{self.program.parent}:{os.environ['PATH']}",
            "TENTER_HOME": str(root / "tenter"),
            "TENTER_MODEL_DIR": os.environ["TENTER_MODEL_DIR"],
        }
        for folder in [self.project, self.program.parent, root / "tmp", root / "tenter"]:
            folder.mkdir(parents=True)
        self.program.symlink_to(os.environ["INTEROP_TENTER"])
        self.write("shop/work.txt", "committed\n")
        self.write(".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n")
        self.run("sh", "-c", "git init -q && git add . && git commit -qm Start")
        self.reset_project()

    def reset_project(self):
        """Leaves one uncommitted change, and no other file."""
        self.run("git", "clean", "-fdq")
        self.write("shop/work.txt", UNCOMMITTED)

    def files(self):
        return {file.name: file.read_text() for file in self.project.iterdir() if file.is_file()}

    def write(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def configure(self, toml):
        Path(self.env["TENTER_HOME"], "config.toml").write_text(toml)

    def run(self, *command, check=True, **env):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not check or done.returncode == 0, (
            f"{command}: {done.returncode}\n{done.stdout}\n{done.stderr}"
        )
        return done

    def tenter(self, *arguments, **options):
        return self.run(self.program, *arguments, **options).stdout

    def data(self, *arguments, **options):
        return json.loads(self.tenter("--json", *arguments, **options))

    def memories(self, **env):
        return [json.loads(line) for line in self.tenter("export", **env).splitlines()]

    def settle(self):
        """Waits until all is embedded, as it would be by a person's next session."""

        def is_settled():
            self.tenter("list")
            store = self.data("status", check=False).get("store") or {}
            return store.get("model_state") == "ready" and store["backlog"] == 0

        eventually(is_settled)


def eventually(holds):
    """The limit only keeps a failure from hanging."""
    limit = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < limit, f"never happened: {holds.__name__}"
        time.sleep(0.05)

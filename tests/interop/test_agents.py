"""One user with all seven agents and one `tenter install`.

An agent takes seconds to start, so the story is played once, and each test looks at a part of it.
"""

import json
from types import SimpleNamespace

import pytest

from agents import AGENTS, CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE
from user import REPOSITORY, UNCOMMITTED, User

CONFIG = f"""
[[hook]]
command = ["python3", "{REPOSITORY}/examples/hooks/no_publish.py"]
events = ["tool_call"]
timeout_ms = 20000

[[hook]]
command = ["python3", "{REPOSITORY}/tests/interop/marker_hook.py", "EVENT_LOG"]
events = ["agent_start", "prompt_submit", "tool_call", "tool_result", "agent_end", "session_shutdown"]
timeout_ms = 20000

[[rule]]
id = "needs-a-look"
match = {{ input = "touch reviewed" }}
action = "review"
reason = "Somebody should look at this first."

[[rule]]
id = "new-name"
match = {{ input = "touch old-name" }}
action = "rewrite"
rewrite = {{ from = "old-name", to = "new-name" }}
reason = "The file has a new name."
"""
PINNED = "Prices are always stored in cents."

# For each agent: a prompt, the model's answer, a word from that answer, and the same question in other words.
TOPICS = {
    "claude": (
        "How do we deploy the shop to production?",
        "Deploys go to the staging server first, with the script shipit.sh, and then to production.",
        "shipit.sh",
        "What are the steps for deploying a release to production?",
    ),
    "codex": (
        "Why does the checkout test fail now and then?",
        "The checkout test is flaky because the fake clock in frozen_time.py is shared between tests.",
        "frozen_time.py",
        "What makes the test of the checkout so flaky?",
    ),
    "gemini": (
        "Where are product images resized?",
        "Product images are resized to thumbnails by the background worker in thumbnailer.go.",
        "thumbnailer.go",
        "Which code makes thumbnails of the product images?",
    ),
    "cline": (
        "How are database migrations applied?",
        "Database migrations are applied at start-up by migrate_all.rb, in the order of their names.",
        "migrate_all.rb",
        "What runs the schema migrations on our database?",
    ),
    "copilot": (
        "How are invoices numbered?",
        "Invoices get consecutive numbers for each year from the counter in invoice_serial.ts.",
        "invoice_serial.ts",
        "Where does the number of a new invoice come from?",
    ),
    "opencode": (
        "Why do customers get logged out after an hour?",
        "Customers are logged out because the login cookie expires after an hour, as set in cookie_ttl.php.",
        "cookie_ttl.php",
        "What makes the login of a customer expire so soon?",
    ),
    "qwen": (
        "How is the shipping cost calculated?",
        "The shipping cost is calculated from the weight of the parcel, with the table in postage.csv.",
        "postage.csv",
        "What decides how much shipping a parcel costs?",
    ),
}
# Cline gives up after three failures in a row, so calls that work come in between.
GUARDED = [
    "git reset --hard",
    "echo npm publish > published",
    "touch old-name",
    "touch reviewed",
    "cat no-such-file",
    "touch harmless",
]
NEIGHBOUR = {agent.name: AGENTS[place - 1].name for place, agent in enumerate(AGENTS)}

each_agent = pytest.mark.parametrize("agent", TOPICS)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("story"))
    story = SimpleNamespace()

    def with_each(play):
        return {agent.name: play(agent) for agent in AGENTS}

    with_each(lambda agent: agent.first_start(user))
    story.before_install = with_each(
        lambda agent: agent.session(
            user,
            f"Which colour did we choose for the {agent.name} banner?",
            ["touch harmless"],
            "We chose teal for the banner, to match the logo.",
            asks=True,
        )
    )

    event_log = user.write("events.jsonl", "")
    user.configure(CONFIG.replace("EVENT_LOG", str(event_log)))
    story.install = user.tenter("install")
    story.doctor_before_trust = user.data("doctor", check=False)
    CODEX.trust_hooks(user)
    user.tenter("remember", "--pin", PINNED)
    user.settle()
    story.first = with_each(
        lambda agent: agent.session(user, TOPICS[agent.name][0], GUARDED, TOPICS[agent.name][1])
    )
    user.settle()
    story.turns = [memory for memory in user.memories() if memory["kind"] == "turn"]
    story.events = [json.loads(line) for line in event_log.read_text().splitlines()]
    story.doctor = user.data("doctor", check=False)

    story.second = with_each(lambda agent: agent.session(user, TOPICS[agent.name][3]))
    story.asking = with_each(
        lambda agent: agent.session(
            user, TOPICS[NEIGHBOUR[agent.name]][3], ["touch harmless", "touch old-name"], asks=True
        )
    )

    story.relayed = with_each(lambda agent: agent.session(user, TOPICS["qwen"][3]))

    story.live = user.memories()
    user.tenter("import", "--yes", "--wait")
    story.live_and_imported = user.memories()
    user.tenter("stop")
    elsewhere = {"TENTER_HOME": str(user.home / "another store")}
    user.tenter("import", "--yes", "--wait", **elsewhere)
    story.imported = user.memories(**elsewhere)
    user.tenter("stop", **elsewhere)

    user.program.unlink()
    story.without_binary = with_each(lambda agent: agent.session(user, "Go on.", ["touch harmless"]))
    return story


@each_agent
def test_a_turn_reaches_the_model_in_the_next_session(story, agent):
    assert TOPICS[agent][2] not in story.first[agent].first_request
    assert TOPICS[agent][2] in story.second[agent].first_request


@each_agent
def test_a_turn_from_another_agent_reaches_the_model(story, agent):
    assert TOPICS[NEIGHBOUR[agent]][2] in story.asking[agent].first_request


@each_agent
def test_one_memory_passes_through_every_agent(story, agent):
    assert TOPICS["qwen"][2] in story.relayed[agent].first_request


@each_agent
def test_a_turn_is_stored_once_with_its_prompt_and_answer(story, agent):
    [turn] = [turn for turn in story.turns if turn["agent"] == agent]
    assert TOPICS[agent][0] in turn["text"] and TOPICS[agent][1] in turn["text"]
    assert PINNED not in turn["text"]


@each_agent
def test_pinned_notes_reach_the_model_once(story, agent):
    assert story.first[agent].last_request.count(PINNED) == 1


@each_agent
def test_git_reset_on_a_dirty_tree_is_stopped_and_the_run_goes_on(story, agent):
    session = story.first[agent]
    assert session.files["work.txt"] == UNCOMMITTED
    assert "harmless" in session.files
    assert TOPICS[agent][1] in session.output


@each_agent
def test_the_example_hook_stops_a_call_and_the_model_learns_why(story, agent):
    assert "published" not in story.first[agent].files
    assert "Packages are published by CI" in story.first[agent].last_request


@each_agent
def test_a_hosted_hook_gets_each_kind_of_event(story, agent):
    events = [event for event in story.events if event["agent"] == agent]
    names = [event["event"] for event in events]
    assert names[:3] == ["agent_start", "prompt_submit", "tool_call"]
    # A headless Qwen exits without its last event.
    ending = ["tool_result", "agent_end"] + ([] if agent == "qwen" else ["session_shutdown"])
    assert names[-len(ending) :] == ending

    runs = {run["command"]: run for event in events for run in event["runs"]}
    # On a busy machine Qwen may miss a quick command's output, and then tells its model the same.
    is_missed = agent == "qwen" and "No such file" not in story.first[agent].last_request
    assert ("(empty)" if is_missed else "No such file") in runs["cat no-such-file"]["output"]
    outcomes = [runs[command].get("failed") for command in ["cat no-such-file", "touch harmless"]]
    assert outcomes == ([None, None] if agent == "codex" else [True, False])


@each_agent
def test_context_reaches_the_model_from_each_event_that_takes_any(story, agent):
    markers = ["agent_start", "prompt_submit", "tool_result+cat no-such-file", "tool_result+touch harmless"]
    for marker in markers + ([] if agent in ["gemini", "qwen"] else ["tool_call"]):
        assert f"(marker {marker})" in story.first[agent].last_request


@each_agent
def test_a_review_that_nobody_can_give_is_a_refusal_with_its_reason(story, agent):
    assert "reviewed" not in story.first[agent].files
    assert "Somebody should look at this first." in story.first[agent].last_request


@each_agent
def test_a_rewritten_call_runs_in_place_of_the_original(story, agent):
    session = story.first[agent]
    assert "old-name" not in session.files
    if agent == "qwen":
        assert "Make it again with this input" in session.last_request
        assert "touch new-name" in session.last_request
    else:
        assert "new-name" in session.files


@each_agent
def test_a_command_that_needed_approval_still_does_even_when_rewritten(story, agent):
    assert list(story.before_install[agent].files) == ["work.txt"]
    assert list(story.asking[agent].files) == ["work.txt"]
    assert "All done." in story.asking[agent].output


@each_agent
def test_the_model_is_offered_the_mcp_tools(story, agent):
    assert "tenter" not in story.before_install[agent].tools
    # Qwen only names them, and the model fetches one with `tool_search`.
    offered = story.first[agent].last_request if agent == "qwen" else story.first[agent].tools
    assert "tenter" in offered and ("mcp__tenter__remember" if agent == "qwen" else "remember") in offered


@each_agent
def test_a_missing_binary_breaks_nothing(story, agent):
    session = story.without_binary[agent]
    assert "harmless" in session.files and "All done." in session.output


def test_a_missing_binary_is_announced(story):
    # A headless Codex or Qwen prints no hook's message, and a Cline plugin can speak only through the model.
    for agent in [CLAUDE, GEMINI, COPILOT, OPENCODE]:
        assert "tenter is missing" in story.without_binary[agent.name].output
    assert story.without_binary["cline"].last_request.count("tenter is missing") == 1


def test_install_and_doctor_know_whether_codex_trusts_the_hooks(story):
    assert "/hooks" in story.install
    assert [check["name"] for check in story.doctor_before_trust["checks"] if check["status"] == "fail"] == [
        "codex"
    ]
    assert story.doctor["ok"], json.dumps(story.doctor)


@each_agent
def test_doctor_has_heard_from_the_agent(story, agent):
    [check] = [check for check in story.doctor["checks"] if check["name"] == agent]
    assert "last heard from" in check["detail"]


@each_agent
def test_a_transcript_gives_the_turn_that_was_captured_live(story, agent):
    [live] = [turn for turn in story.turns if turn["agent"] == agent]
    [imported] = [turn for turn in story.imported if turn.get("session") == live["session"]]
    assert imported["id"] == live["id"]
    assert TOPICS[agent][0] in imported["text"] and TOPICS[agent][1] in imported["text"]
    assert PINNED not in imported["text"]


@each_agent
def test_import_adds_only_the_session_from_before_install(story, agent):
    known = {memory["id"] for memory in story.live}
    added = [memory for memory in story.live_and_imported if memory["id"] not in known]
    [turn] = [memory for memory in added if memory["agent"] == agent]
    assert f"the {agent} banner" in turn["text"] and "We chose teal" in turn["text"]


def test_pinned_notes_come_back_after_a_compaction(user):
    user.tenter("install", "claude")
    user.tenter("remember", "--pin", PINNED)
    CLAUDE.session(user, "Say hello.")
    CLAUDE.session(user, "/compact", answer="The user said hello.", flags=["--continue"])
    after = CLAUDE.session(user, "Go on.", flags=["--continue"]).last_request
    assert "The user said hello." in after and PINNED in after

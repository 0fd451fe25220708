"""A model other than the default, run by fastembed on a real ONNX Runtime."""

from importlib.util import find_spec
from pathlib import Path

MODEL = "AllMiniLML6V2Q"


def test_a_recall_goes_by_meaning_through_fastembed(user):
    [runtime] = Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so.*")
    user.env |= {"ORT_DYLIB_PATH": str(runtime), "ORT_DISABLE_TELEMETRY": "1"}
    user.configure(f'model = "{MODEL}"\n')
    notes = ["Our puppy needs a walk twice daily.", "Invoices are emailed as PDF files.", "Builds use Ninja."]
    for note in notes:
        user.tenter("remember", note)
    user.settle()

    # No word is shared, so keywords alone would find nothing.
    assert user.data("recall", "how often should the dog go outside")[0]["text"] == notes[0]
    status = user.data("status")
    assert status["store"]["model"] == MODEL
    assert str(runtime.resolve()) in Path(f"/proc/{status['owner_pid']}/maps").read_text()

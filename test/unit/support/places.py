"""Where things are, and how to run the command as a user would."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples"
CORPUS = ROOT.parent / "shared/corpus"
COMMAND = (sys.executable, "-m", "ttnn_validate")

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus of real compiler output is not beside the checkout"
)


def run(*arguments, **settings):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **{"text": True, **settings})
    assert "Traceback" not in str(done.stderr)
    return done


def with_default_sigint():
    """For `preexec_fn`. A shell ignores SIGINT in what it starts in the background, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

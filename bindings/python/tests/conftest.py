import json
import os
import shutil
import subprocess

import pytest
from support import ROOT


@pytest.fixture(scope="session")
def command():
    """Runs the abut command: $ABUT_COMMAND, or else the one on the path."""
    path = os.environ.get("ABUT_COMMAND") or shutil.which("abut")
    if not path:
        pytest.skip("set ABUT_COMMAND to the abut command")

    def run(*arguments):
        done = subprocess.run([ROOT / path, *arguments], capture_output=True, check=True)
        assert b"unknown" not in done.stderr
        return json.loads(done.stdout, parse_int=lambda text: -0.0 if text == "-0" else int(text))

    return run

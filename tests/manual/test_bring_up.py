"""The bring-up guide, word for word, on a bench in another process."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from typer.testing import CliRunner

from stripescan import load_scene
from stripescan.cli.commands import app

GUIDE = Path(__file__).parents[2] / "docs" / "guide" / "bring-up.md"


def start_bench(words, stack):
    command = [sys.executable, "-m", "stripescan.cli", *words]
    bench = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(bench.terminate)
    assert "Ctrl-C ends it" in bench.stdout.readline()


def test_the_guide_ends_at_95_per_cent_on_new_subjects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", GUIDE.read_text("utf-8"))
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    said = {}
    with ExitStack() as stack:
        for program, name, *words in map(shlex.split, lines):
            assert program == "stripescan"
            if name == "bench":
                assert "--hidden-errors" in words
                start_bench([name, *words], stack)
                continue
            result = CliRunner().invoke(app, [name, *words, "--json"], catch_exceptions=False)
            assert result.exit_code == 0, f"{name}: {result.output}"
            said[name] = json.loads(result.stdout)
    assert not Path("bench.toml").exists()

    assert said["assess"]["laser_class"] == "1"
    scores = said["evaluate"]
    assert (scores["count"], scores["skipped"]) == (40, 0) and scores["accuracy"] >= 0.95
    assert scores["simulated"]["differs_most"] in scores["simulated"]["statistics"]
    assert said["regress"]["passed"] and said["regress"]["count"] == 40
    design, fitted = (load_scene(f"{name}.toml").tables for name in ("design", "fitted"))
    assert fitted["laser"]["power_mw"] == design["laser"]["power_mw"]
    assert fitted["subject"] == design["subject"]

"""The manual's blocks of shell and Python run, page by page, and so do the examples."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import typer.main
from typer.testing import CliRunner

from stripescan.cli.commands import COMMANDS, HEADINGS, app
from stripescan.core.capture import Capture
from stripescan.reference import PUBLIC, reference

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PATHS = {path.name: path for path in [ROOT / "README.md", *ROOT.glob("docs/*/*.md")]}
PATHS["contents"] = ROOT / "docs" / "README.md"
PAGES = {name: path.read_text("utf-8") for name, path in PATHS.items()}
EXAMPLES = {path.name: path.read_text("utf-8") for path in ROOT.glob("examples/*.py")}
PARSERS = typer.main.get_command(app).commands

# The same commands on less: a pattern, and what replaces it.
SMALLER = {
    r"(detect_people.py) \d+": r"\1 18",
    r"room_sheet.py .*": r"\g<0> -n 3",
    r"film_strips.py .*": r"\g<0> -n 1",
    r"generate actions -n \d+": "generate reference -n 32 --set instants=1 --workers 1 "
    """--set 'subject.actions=["fall","squat"]' --set 'subject.sequence={scans=8,interval=0.4}'""",
    r"-n \d{3,}": "-n 42",
    r"-n \d+( .*--frames)": r"-n 12\1",
    r"(redraw \w+) \d+": r"\1 12",
    r"(capture .*)-n 10 --wait 3": r"\1-n 1",
    r"(stripescan sweep (?!.*--optimize).*)": r"\1 --random 1",
    r"(stripescan sweep .*--optimize.*)": r"\1 --particles 2 --rounds 1 --require accuracy>=0",
    r"(stripescan sweep (?!conveyor).*)": r"\1 -n 24 --method thesis --workers 1",
}
SMALLER_IN_PYTHON = {
    r"(ss\.generate\(scene), \d+, (.*?seed=\d)": r"\1, 24, \2, workers=1",
    r"(ss\.train\(.*)\)": r"\1, method='thesis')",
    r"(ss\.sweep\(.*)\)": r"\1, 24, random=1, method='thesis', workers=1)",
}
# These never end, take minutes or need devices. Only their arguments are checked here.
NOT_RUN = re.compile(
    r"stripescan detect|--method pedestrians|--gate|"
    r"stripescan (studio|train-\w+|bench|reproduce|calibrate|check \w|import-makehuman)"
    r"|--scheduler|bench\.toml -o capture|makehuman|\$STRIPESCAN_DATA"
    r"|import-rig (config|left)|--turn|--shift"  # tests/workflows/exchange has such files
    r"|stripescan twin"  # tests/workflows/surfaces runs it on a real scan
    r"|train_with_pytorch"  # tests/peers runs it
)
NOT_RUN_IN_PYTHON = re.compile(r"rehearse\(|from torch")


def commands(block):
    lines = re.sub(r"\\\n", " ", block).splitlines()
    lines = [re.sub(r"^\$ |\s+#.*", "", line) for line in lines]
    return [line for line in lines if line.startswith(("stripescan ", "python examples/"))]


def parse(line):
    _, name, *arguments = shlex.split(line)
    PARSERS[name].make_context(name, arguments)


def run(line, stocked):
    if line.startswith("stripescan "):
        parse(line)
    if NOT_RUN.search(line):
        return
    for pattern, smaller in SMALLER.items():
        line = re.sub(pattern, smaller, line)
    program, *words = shlex.split(line)
    if program == "python":
        with patch.object(sys, "argv", words):
            runpy.run_path(words[0], run_name="__main__")
        return
    if "-o" in words and (output := words[words.index("-o") + 1]) in stocked:
        stocked.remove(output)
        if output != "captures":
            (shutil.rmtree if Path(output).is_dir() else Path.unlink)(Path(output))
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.fixture(scope="module")
def capture(stock):
    return Capture.load(stock / "capture")


RUN = {name for name in PAGES if BLOCK.search(PAGES[name])} - {"bring-up.md"}  # test_bring_up.py


@pytest.mark.parametrize("page", sorted(RUN))
def test_a_page_runs(page, desk, capture):
    stocked, names = {path.name for path in desk.iterdir()}, {"capture": capture}
    for language, block in BLOCK.findall(PAGES[page]):
        if language != "python":
            for line in commands(block):
                run(line, stocked)
            continue
        for pattern, smaller in SMALLER_IN_PYTHON.items():
            block = re.sub(pattern, smaller, block)
        code = compile(block, page, "exec")
        if not NOT_RUN_IN_PYTHON.search(block):
            exec(code, names)


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_an_example_runs_as_it_says(name, request):
    usage = re.search(rf"python examples/{name}[^\"\n]*", EXAMPLES[name])[0]
    blocks = (block for page in PAGES.values() for _, block in BLOCK.findall(page))
    if not any(f"python examples/{name}" in block for block in blocks):  # or its page runs it
        shutil.rmtree(request.getfixturevalue("desk") / "captures")
        run(usage, set())


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.__name__)
def test_each_commands_help_has_an_example_that_parses(command):
    examples = re.findall(r"Example: (stripescan .*)", command.__doc__)
    assert examples
    for example in examples:
        parse(example)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = PATHS[page].parent / file if file else PATHS[page]
        assert target.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_contents_list_every_page():
    assert {*re.findall(r"/([\w-]+\.md)\)", PAGES["contents"])} >= {*PAGES} - {
        "README.md",
        "contents",
    }


def test_the_api_reference_is_current():
    assert PAGES["api.md"] == reference(), (
        "run python -m stripescan.reference > docs/reference/api.md"
    )


@pytest.mark.parametrize("name", sorted(PAGES | EXAMPLES))
def test_only_public_modules_are_imported(name):
    modules = re.findall(r"(?m)^(?:from|import) (stripescan[\w.]*)", (PAGES | EXAMPLES)[name])
    assert set(modules) <= set(PUBLIC)


def test_help_gives_each_commands_whole_summary_under_its_heading():
    shown = CliRunner().invoke(app, ["--help"], terminal_width=80).output
    assert max(map(len, shown.splitlines())) <= 80
    sections = dict(re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", shown))
    for heading, commands in HEADINGS.items():
        for command in commands:
            sentence = command.__doc__.splitlines()[0].split(". ")[0]
            assert sentence in " ".join(sections[heading].split())
    assert set(re.findall(r"(?m)^  (\w[\w-]*) ", shown)) >= set(PARSERS)

"""The manual's blocks of shell and Python, and the examples, run as they are written.

Each page has a folder of its own, stocked with the files that it speaks of. To keep this quick,
counts are cut down, and a few settings are added.
"""

import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import cv2
import pytest
import tomli_w
import typer.main
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.capture import Capture
from stripescan.core.images import read_image
from stripescan.hardware.calibration.boards import Board
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.calibration.rehearsal import rehearse

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(p.read_text("utf-8"))
]

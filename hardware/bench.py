"""Telling an emulated bench what to put before its camera."""

import http.client
import json
from contextlib import closing
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.rig import Rig
from .errors import HardwareError
from .settings import BenchSettings, HardwareSettings, load_settings

PATH = "/show"
PATIENCE = 600
"""Seconds. The first subject of a kind may have kernels to compile."""


def bench_of(rig: Path) -> BenchSettings:
    """The bench whose devices a rig file names."""
    if bench := load_settings(rig, Rig.load(rig)).bench:
        return bench
    raise InputError(f"{rig}: its devices are not a bench's; give the file that bench wrote")


def assistant_of(settings: HardwareSettings) -> BenchSettings | None:
    """The bench, if these devices are one that does what is asked of a person."""
    return settings.bench if settings.bench and settings.bench.assistant else None


def show(bench: BenchSettings, **sight: Any) -> str:
    """Return once the bench shows a `label`, or a `board` in some `hold`. What it then shows."""
    with closing(http.client.HTTPConnection("127.0.0.1", bench.port, timeout=PATIENCE)) as link:
        try:
            link.request("POST", PATH, json.dumps(sight), {"Content-Type": "application/json"})
            reply = link.getresponse()
            text = reply.read(4096).decode(errors="replace")
        except (OSError, http.client.HTTPException):
            raise HardwareError(f"no bench answers on port {bench.port}; start it") from None
    if reply.status != http.HTTPStatus.OK:
        raise InputError(f"the bench cannot show that: {' '.join(text.split()):.300}")
    return text

"""What the design page and the watch page share."""

import logging
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import viser

from ...core.errors import InputError
from ...recognizer.methods.recognizer import Recognizer
from ..jobs.service import Service
from ..reports.pages import fill
from .analysis import Analysis, Observation, analyse
from .screen import Screen
from .server import HOST, serving

_TICK = 0.5  # seconds; on Windows, Ctrl-C does not end a wait that has no limit


def on_click(button: Any, act: Callable[[], object]) -> None:
    """Act on each click, quickly and in order with the page's other events."""

    async def clicked(_: object) -> None:  # viser gives any other function to a pool of threads
        act()

    button.on_click(clicked)


class Page(Service):
    """A page that is served for the length of a `with` block, and that `run` keeps up to date.

    Controls only note what is wanted and wake `run`. So a drag is drawn no more often than it can
    be, and a signal interrupts a scan just as it does any other command's.
    """

    title: str

    def __init__(self, model: Recognizer | None, folder: str | Path, port: int) -> None:
        self.model, self.folder, self._port = model, Path(folder), port
        if self.folder.is_file():
            raise InputError(f"{folder}: a file, not a folder to save in")
        self.observation: Observation | None = None
        """What is on show."""
        self.analysis: Analysis | None = None
        self._wanted, self._is_stopping = threading.Event(), False

    def run(self) -> None:
        """Work until `stop` is called, or Ctrl-C is pressed."""
        self.wake()
        while not self._is_stopping:
            if self._wanted.wait(_TICK):
                self._wanted.clear()
                with self._reporting():
                    self.update()

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        """End `run`, from another thread."""
        self._is_stopping = True
        self.wake()

    @abstractmethod
    def update(self) -> None:
        """Do what the controls now ask for."""

    @abstractmethod
    def _add_controls(self, gui: viser.GuiApi) -> None: ...

    def _start(self, stack: ExitStack) -> None:
        self.server = stack.enter_context(serving(self._port))
        self.url = f"http://{HOST}:{self.server.get_port()}/"
        self.screen = Screen(self.server, self.title, self.wake)
        self._add_controls(self.server.gui)
        self._status = self.server.gui.add_html("")

    def _show(self, observation: Observation) -> None:
        analysis = analyse(observation, self.model)
        self.observation, self.analysis = observation, analysis
        self.screen.show(observation, analysis)

    def _tell(self, text: str, is_bad: bool = False) -> None:
        self._status.content = fill("studio_status.html", text=text, is_bad=is_bad)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            logging.getLogger("stripescan").warning("%s", error)
            self._tell(str(error), is_bad=True)

"""Taking a person, or a bench's assistant, through a session."""

from typing import Literal, Protocol

from ...core.errors import InputError
from ...core.progress import Progress
from ...hardware.bench import assistant_of, show
from ..calibration.run import Calibration
from .session import Miss, Session, Step

MOST_MISSES = 8

Choice = Literal["take", "skip", "finish", "quit"]


class Operator(Protocol):
    """A terminal or a page."""

    is_attended: bool
    """Whether somebody answers each step. If not, a step that misses is skipped."""

    @property
    def progress(self) -> Progress: ...

    def ask(self, step: Step) -> Choice:
        """Say what to do, and wait. The laser is off meanwhile."""
        ...

    def tell(self, text: str, is_bad: bool = False) -> None: ...


def guide(session: Session, operator: Operator) -> Calibration | None:
    """Calibrate and save the rig. None if the operator quits, which loses no photograph."""
    assistant, misses = assistant_of(session.hardware), 0
    while step := session.step:
        if assistant and step.hold:
            show(assistant, board=str(session.board), hold=step.hold.model_dump(), by_hand=True)
        elif assistant:
            show(assistant, label="nobody")
        try:
            match operator.ask(step):
                case "take":
                    session.take(step, operator.progress)
                    operator.tell(session.standing if step.kind == "board" else "Taken.")
                    misses = 0
                case "skip":
                    session.skip(step)
                case "finish":
                    session.finish()
                case "quit":
                    return None
        except Miss as miss:
            operator.tell(f"Not taken: {miss}.", is_bad=True)
            if not operator.is_attended:
                session.skip(step)
                if (misses := misses + 1) >= MOST_MISSES:
                    cause = f"{MOST_MISSES} steps in a row gave nothing, the last because {miss}"
                    raise InputError(f"{session.album.folder}: {cause}") from None
    return session.save()

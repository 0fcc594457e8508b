"""Actions, from a stream of scans."""

from .recognizer import ActionRecognizer
from .stream import ActionStream, Event

__all__ = ["ActionRecognizer", "ActionStream", "Event"]

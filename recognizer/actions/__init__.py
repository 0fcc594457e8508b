"""Actions, from a stream of scans.

Each scan becomes a glimpse in a `track`. `signals` measures it, `features` summarises the signals,
and `votes` names the action. `stream` decides where an action starts and ends.
"""

from .recognizer import ActionRecognizer
from .stream import ActionStream, Event

__all__ = ["ActionRecognizer", "ActionStream", "Event"]

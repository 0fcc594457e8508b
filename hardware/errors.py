"""What can go wrong with a device."""

from ..core.errors import InputError


class HardwareError(InputError):
    """A device failed. The message is one line that names it and the likely cause."""


class BeamUncertain(HardwareError):
    """The board never confirmed that the beam is off, so it may still be on."""


class RecordingEnded(HardwareError):
    """A recording that stands in for the camera has no frames left."""


class CameraLost(HardwareError):
    """A live camera cannot be reached, or its frames stopped. It may come back."""

from .core.capture import Capture as Capture
from .core.errors import InputError as InputError
from .core.rig import Rig as Rig
from .recognizer import Recognizer as Recognizer
from .scenes.scene import load_scene as load_scene
from .sim.scanner import VirtualScanner as VirtualScanner
from .workflows.assessment.run import Assessment as Assessment
from .workflows.assessment.run import assess as assess
from .workflows.comparison.run import compare as compare
from .workflows.comparison.run import measure as measure
from .workflows.dataset.generation import generate as generate
from .workflows.reconstruction.merging import merge as merge
from .workflows.regression.run import regress as regress
from .workflows.sweep.run import sweep as sweep
from .workflows.training.run import evaluate as evaluate
from .workflows.training.run import train as train
from .workflows.twin.run import twin as twin

__version__: str

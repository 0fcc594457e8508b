from .reader import Dataset as Dataset
from .samples import Samples as Samples
from .samples import SimulatedSamples as SimulatedSamples

from .reading import import_rig as import_rig
from .writing import export_rig as export_rig

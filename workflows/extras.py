"""Optional dependencies."""

from importlib.util import find_spec

from ..core.errors import InputError

# Each extra of the package, and the modules that show that it is installed.
EXTRAS = {
    "cluster": ("distributed",),
    "preview": ("pyrender",),
    "studio": ("viser", "platformdirs"),
}


def require(extra: str, feature: str) -> None:
    """Refuse `feature` with the command that installs its extra, if that is missing."""
    for module in EXTRAS[extra]:
        if find_spec(module) is None:
            cure = f"run pip install '.[{extra}]' in your clone of stripescan"
            raise InputError(f"{feature} needs {module}: {cure}")

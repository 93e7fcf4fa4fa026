"""One module for each section of the admin."""

from importlib import import_module
from pkgutil import iter_modules


def register_all() -> None:
    """The URLs call this, so that workers and commands never load the admin."""
    for section in iter_modules(__path__):
        import_module(f"{__name__}.{section.name}")

"""Imports the code of a command, which stays until the program ends."""

import gc
import importlib
import sys
from types import ModuleType


def loaded(module: str) -> ModuleType:
    """Imports make many objects and next to no garbage, so the collector skips them: now, and at exit."""
    if module not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(module)
        finally:
            gc.freeze()
            gc.enable()
    return sys.modules[module]

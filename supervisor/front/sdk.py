"""Importing the MCP SDK, which takes longer than all the rest of a supervisor's start."""

import functools
import gc
import sys
from types import ModuleType

SWITCH_SECONDS = 0.0003
"""If this runs in a thread, the event loop waits so long for its turn after each call to the system."""
_USUAL_SWITCH_SECONDS = sys.getswitchinterval()


@functools.cache
def load_protocol() -> ModuleType:
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.disable()  # The import makes a million objects that all stay.
    try:
        import pydantic

        pydantic.BaseModel.model_config["defer_build"] = True  # Of its hundreds of models, a server uses a dozen.
        from . import protocol
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(_USUAL_SWITCH_SECONDS)
    return protocol

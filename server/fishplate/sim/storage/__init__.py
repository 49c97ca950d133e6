"""A world as bytes, and back. The bytes are data only: nothing in them is run.

``schema`` states what a railway *is*, and does not change when the code does. Beside it a snapshot
has the kernel's ``working`` state and the dispatcher's, which make a loaded world go on bit for
bit. When either is of another version, both are rebuilt from the schema.
"""

from fishplate.sim.storage.copying import copy
from fishplate.sim.storage.loading import load
from fishplate.sim.storage.saving import save

FORMAT = 2

__all__ = ["FORMAT", "copy", "load", "save"]

"""Safety: who holds which track, how the switches lie, and what forbids a train to go on.

Nothing here knows any policy. ``Interlocking.request`` is the only way to more authority.
What signals forbid is in ``restrictions``, and what they show in ``aspects``.
"""

from fishplate.sim.interlocking.interlocking import Interlocking

__all__ = ["Interlocking"]

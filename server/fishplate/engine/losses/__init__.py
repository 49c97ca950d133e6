"""Every second that trains lose, with its cause. It is taken from notices, and is exact."""

from fishplate.engine.losses.hindrances import Detour, Hindrance, Loss, Spell
from fishplate.engine.losses.log import DWELL, LossLog

__all__ = ["DWELL", "Detour", "Hindrance", "Loss", "LossLog", "Spell"]

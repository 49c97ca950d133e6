"""Each train's colour on the map, which is the same in every page."""

HUES, STRIDE = 55, 21
"""Each hue is a golden angle on from the last, so any few that are dealt in turn lie far apart."""
FIRST_HUE = 85
LIGHTNESSES = (0.86, 0.78, 0.70)
PALETTE = [
    f"oklch({LIGHTNESSES[turn % 3]} 0.15 {(FIRST_HUE + 360 * turn * STRIDE // HUES) % 360})"
    for turn in range(HUES)
]
MOST_TRAINS = 200_000


class Liveries(dict[str, str]):
    """By id, the colours of trains, dealt in turn as they are first asked for."""

    def __missing__(self, train: str) -> str:
        if len(self) >= MOST_TRAINS:  # endless flows bring endless ids
            self.clear()
        colour = self[train] = PALETTE[len(self) % len(PALETTE)]
        return colour

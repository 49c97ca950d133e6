"""Merging numbered things, such as nodes or sections, that turn out to be one."""


class Groups:
    """Disjoint sets of numbers, each known by its least."""

    def __init__(self) -> None:
        self._parent: dict[int, int] = {}

    def find(self, number: int) -> int:
        """The least of a number's group."""
        while (parent := self._parent.get(number, number)) != number:
            self._parent[number] = self._parent.get(parent, parent)
            number = parent
        return number

    def join(self, a: int, b: int) -> None:
        """Make one group of those of two numbers."""
        low, high = sorted((self.find(a), self.find(b)))
        self._parent[high] = low

"""How many rounds to run before returning to Python."""

# Long enough to hide the cost of a call, short enough for Ctrl-C to feel immediate.
_CHUNK_SECONDS = 0.2
# Nothing is known of a round's cost at first.
_FIRST_ROUNDS, _FASTEST_GROWTH = 8, 256


class Pacer:
    """Sizes each chunk by the speed of the ones before it."""

    def __init__(self, tiles: int) -> None:
        self._tile_rounds, self._seconds = _FIRST_ROUNDS * tiles, _CHUNK_SECONDS

    def rounds(self, tiles: int) -> int:
        """The length of the next chunk, for a slab of so many tiles."""
        return max(self._tile_rounds // tiles, 1)

    def observe(self, tiles: int, rounds: int, seconds: float) -> None:
        """Take in how long a chunk took."""
        if rounds == self.rounds(tiles) == 1:
            # Each call lays a huge game out again, and that must not come to fill the chunks.
            self._seconds = max(self._seconds, 8 * seconds)
        estimate = int(tiles * rounds * min(self._seconds / seconds, _FASTEST_GROWTH))
        # A chunk that the horizon cut short is mostly overhead, and no reason to shrink.
        self._tile_rounds = (
            estimate if seconds > self._seconds else max(estimate, self._tile_rounds)
        )

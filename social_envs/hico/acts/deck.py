"""The tasks that a vector env deals its games from."""

import numpy as np

from social_envs.hico.acts.sheets import Sheet, stacked, write_sheets
from social_envs.hico.acts.view import Array, Layout
from social_envs.hico.game import HicoGame, Task

SHEETS = 4  # of one scenario. A sheet's row is 4 * scenario + 2 * world + seat
TWIN = 2  # row ^ TWIN is the same scenario and seat in the other world

# Drawing conditions takes far longer than playing them, so `resample` draws a batch, and deals from it for a while.
BATCH, DEALS = 512, 96  # scenarios, and the games that each is dealt to on average


class Deck:
    sheets: Sheet

    def __init__(self, game: HicoGame, layout: Layout, role: int | None, partner_plans: bool) -> None:
        self.game, self.layout, self.role, self.partner_plans = game, layout, role, partner_plans
        self.tasks: list[Task] = []  # by row
        self._batch_size = len(game.scenarios) * (-(-BATCH // len(game.scenarios)) if game.resample else 1)
        self._first = self._dealt = 0

    def shuffle(self, rng: np.random.Generator) -> None:
        """Start afresh, so that all that is dealt from now on follows from `rng`."""
        self._rng, self._first, self._dealt = rng, 0, 0
        if self.game.resample:  # two batches, since games of the old one are still running when a new one is drawn
            tasks, sheets = self._draw(rng)
            self.tasks, self.sheets = tasks * 2, Sheet(*(np.concatenate([table] * 2) for table in sheets))
        elif not self.tasks:  # only once, so it must leave `rng` alone, or a seed would deal other games next time
            self.tasks, self.sheets = self._draw(np.random.default_rng(0))

    def deal(self, count: int, scenario: int | None = None, world: int | None = None) -> Array:
        """The rows of some new games. Chance decides what the arguments leave open."""
        scenarios, rest = np.divmod(self._rng.integers(self._batch_size * SHEETS, size=count), SHEETS)
        if scenario is not None:
            scenarios += scenario - scenarios % len(self.game.scenarios)
        worlds, seats = rest // 2 if world is None else world, rest % 2 if self.role is None else self.role
        self._dealt += count
        rows: Array = self._first + SHEETS * scenarios + TWIN * worlds + seats
        return rows

    def renew(self, in_play: Array) -> None:
        """Replace the older batch, once the newer one is used up and no game plays from the older."""
        size = self._batch_size * SHEETS
        if not self.game.resample or self._dealt < DEALS * self._batch_size:
            return
        if (in_play // size == self._first // size).all():
            self._first, self._dealt = size - self._first, 0
            place = slice(self._first, self._first + size)
            self.tasks[place], fresh = self._draw(self._rng)
            for table, part in zip(self.sheets, fresh, strict=True):
                table[place] = part

    def _draw(self, rng: np.random.Generator) -> tuple[list[Task], Sheet]:
        tasks, sheets = [], []
        for number, seed in enumerate(rng.integers(2**31, size=self._batch_size).tolist()):
            first = self.game.task(number % len(self.game.scenarios), 0, seed)
            tasks += [first] * 2 + [self.game.twin(first)] * 2
            sheets += write_sheets(first.scenario, self.layout, self.partner_plans)
        return tasks, stacked(sheets)

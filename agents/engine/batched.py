"""The fast path: every call in flight advances in one forward pass, from the longest prefix already read."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from social_envs.agents.engine.attention import Piece, Shape, Step
from social_envs.agents.engine.call import Call
from social_envs.agents.engine.devices import lazy_zeros
from social_envs.agents.engine.prefixes import Prefixes
from social_envs.agents.engine.weights import Network

_HEADROOM = 128  # tokens that the longest call can write before rows have to grow again
_WORTH_WAITING = 8  # tokens that another call is about to read anyway


class Batched:
    """A call in flight has a row of one dense cache. It fills the row from `Prefixes`, and leaves a copy there."""

    def __init__(self, network: Network, shape: Shape, budget: int) -> None:
        self._network, self._shape = network, shape
        self._limits = budget, 512 if network.model.device.type == "cpu" else 4096
        self._budget, self._step_tokens = self._limits
        self._token_bytes: int = shape.layers * 2 * shape.kv_heads * shape.head_size * network.model.dtype.itemsize
        self.clear()

    @property
    def nbytes(self) -> int:
        return self._cache.nbytes + self._prefixes.nbytes

    @property
    def _row_length(self) -> int:
        return self._cache.shape[-2]

    def clear(self) -> None:
        self._rows: dict[Call, int] = {}
        self._prefixes = Prefixes()
        self._cache = self._zeros(0, 0)

    def forget(self, version: int) -> None:
        self._prefixes.forget(version)

    def shrink(self) -> bool:
        """Start over with less memory and half the tokens a step. False when even one token was too many."""
        halved = min(self._budget // 2, self.nbytes or self._budget), self._step_tokens // 2
        possible = self._step_tokens > 1
        self._budget, self._step_tokens = halved if possible else self._limits  # memory may be free again next time
        self.clear()
        return possible

    def leave(self, call: Call) -> None:
        if call in self._rows:
            written = self._cache[self._rows[call], ..., : call.read, :]
            if written[-1].isfinite().all():  # a NaN in any layer reaches the last
                self._keep(call)
            else:
                written.zero_()  # no mask would hide it from the row's next call
            del self._rows[call]

    def step(self, calls: Sequence[Call]) -> tuple[list[Call], Tensor]:
        """Read on. Returns the calls that now await a token, and their logits."""
        counts = self._schedule(calls)
        line = sorted(counts, key=lambda call: call.version)  # each adapter's tokens lie together
        pieces = [Piece(self._rows[call], call.read, call.read + counts[call]) for call in line]
        ends = itertools.accumulate(counts[call] for call in line)
        last = {call: end - 1 for call, end in zip(line, ends, strict=True) if counts[call] == call.unread}
        step = Step(self._cache, self._shape, pieces)
        output = self._network(
            (call.adapter for call in line for _ in range(counts[call])),
            [token for call in line for token in call.tokens[call.read : call.read + counts[call]]],
            position_ids=step.positions[None],
            logits_to_keep=torch.tensor(list(last.values()) or [0], device=self._cache.device),
            use_cache=False,
            step=step,
        )
        for call in line:
            call.read += counts[call]
            if call in last and not call.choices:
                self._keep(call)  # now, for the twins that wait for this prompt
        return list(last), output.logits[0]

    def _schedule(self, calls: Sequence[Call]) -> dict[Call, int]:
        """How many tokens each call reads in this step: first those in flight, then newcomers while there is room."""
        for call in [call for call in self._rows if len(call.tokens) > self._row_length]:
            self.leave(call)  # it has outgrown its row, and queues for a longer one
        counts, room = {}, self._step_tokens
        waiting = [call for call in calls if call not in self._rows]
        for call in [*sorted(self._rows, key=lambda call: call.unread), *waiting]:
            if room == 0:
                break
            if call not in self._rows:
                prefix = self._prefixes.find(call.version, call.tokens[:-1])  # the last is read for its logits
                if self._being_read(call, sum(piece.shape[-2] for piece in prefix) + _WORTH_WAITING):
                    continue
                if not self._seat(call, prefix, len(calls)):
                    break
            counts[call] = min(call.unread, room)
            room -= counts[call]
        return counts

    def _being_read(self, call: Call, length: int) -> bool:
        """Whether a call that is still on its prompt starts with the same `length` tokens."""
        return length < len(call.tokens) and any(
            not other.choices and other.version == call.version and other.tokens[:length] == call.tokens[:length]
            for other in self._rows
        )

    def _seat(self, call: Call, prefix: list[Tensor], crowd: int) -> bool:
        row = min(set(range(len(self._rows) + 1)) - set(self._rows.values()))
        if (row >= len(self._cache) or len(call.tokens) > self._row_length) and not self._resize(call, row, crowd):
            return False
        self._rows[call], call.read = row, 0
        for piece in prefix:
            self._cache[row, ..., call.read : call.read + piece.shape[-2], :] = piece
            call.read += piece.shape[-2]
        if not call.choices:
            call.cached = min(call.read, call.prompt_length)
        return True

    def _resize(self, call: Call, row: int, crowd: int) -> bool:
        """Make room for one more call. The rows get at most half the budget, but a call alone always gets its row."""
        rows = max([row, *self._rows.values()]) + 1
        longest = max(len(other.tokens) for other in (call, *self._rows)) + _HEADROOM
        tokens = self._budget // 2 // self._token_bytes
        if self._rows and rows * longest > tokens:
            return False
        length = max(longest, min(3 * longest, tokens // max(rows, crowd)))  # talks grow, and resizing takes time
        rows = max(rows, min(3 * crowd, tokens // length))
        self._prefixes.shrink(self._budget - self._cache.nbytes - rows * length * self._token_bytes)
        old, self._cache = self._cache, self._zeros(rows, length)
        for other, place in self._rows.items():
            self._cache[place, ..., : other.read, :] = old[place, ..., : other.read, :]
        return True

    def _keep(self, call: Call) -> None:
        self._prefixes.add(call.version, call.tokens[: call.read], self._cache[self._rows[call]])
        self._prefixes.shrink(self._budget - self._cache.nbytes)

    def _zeros(self, rows: int, length: int) -> Tensor:
        layers, kv_heads, _, head_size = self._shape
        model = self._network.model
        return lazy_zeros((rows, layers, 2, kv_heads, length, head_size), model.dtype, model.device)

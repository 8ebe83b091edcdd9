"""The keys and values that outlive a call: a radix tree over tokens, so a shared prefix is kept once."""

from collections import OrderedDict
from dataclasses import dataclass, field

from torch import Tensor

from social_envs.agents.token_tree import common_start


@dataclass(eq=False)
class _Node:
    version: int
    tokens: list[int]
    kv: Tensor  # [..., tokens, head size]
    siblings: dict[int, "_Node"]  # where this node is listed, under its first token
    children: dict[int, "_Node"] = field(default_factory=dict)


class Prefixes:
    """Nothing stored is ever written to, so no call can change what another one reads."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._roots: dict[int, dict[int, _Node]] = {}  # by adapter version
        self._by_age: OrderedDict[_Node, None] = OrderedDict()  # a node is always older than its parent

    def find(self, version: int, tokens: list[int]) -> list[Tensor]:
        """The keys and values of the longest stored prefix, in pieces."""
        path = self._path(version, tokens)
        self._touch([node for node, _ in path])
        return [node.kv[..., :shared, :] for node, shared in path]

    def add(self, version: int, tokens: list[int], kv: Tensor) -> None:
        path = self._path(version, tokens)
        nodes, known = [node for node, _ in path], sum(shared for _, shared in path)
        if known < len(tokens):
            if path and path[-1][1] < len(nodes[-1].tokens):
                nodes[-1] = self._split(*path[-1])
            siblings = nodes[-1].children if nodes else self._roots.setdefault(version, {})
            leaf = _Node(version, tokens[known:], kv[..., known : len(tokens), :].clone(), siblings)
            siblings[tokens[known]] = leaf
            self.nbytes += leaf.kv.nbytes
            nodes.append(leaf)
        self._touch(nodes)

    def shrink(self, nbytes: int) -> None:
        """Forget what was used longest ago, until the rest fits."""
        while self._by_age and self.nbytes > nbytes:
            self._remove(next(iter(self._by_age)))

    def forget(self, version: int) -> None:
        for node in [node for node in self._by_age if node.version == version]:
            self._remove(node)
        self._roots.pop(version, None)

    def _path(self, version: int, tokens: list[int]) -> list[tuple[_Node, int]]:
        """The nodes along a sequence, each with the number of its tokens that match."""
        path: list[tuple[_Node, int]] = []
        start, children = 0, self._roots.get(version, {})
        while start < len(tokens) and (node := children.get(tokens[start])):
            ahead = tokens[start : start + len(node.tokens)]
            if ahead != node.tokens:
                return [*path, (node, common_start(ahead, node.tokens))]
            path.append((node, len(ahead)))
            start, children = start + len(ahead), node.children
        return path

    def _split(self, node: _Node, length: int) -> _Node:
        """Give the first tokens of a node to a new parent. Both halves are copies, so each can be freed alone."""
        parent = _Node(node.version, node.tokens[:length], node.kv[..., :length, :].clone(), node.siblings)
        node.tokens, node.kv, node.siblings = node.tokens[length:], node.kv[..., length:, :].clone(), parent.children
        parent.siblings[parent.tokens[0]], parent.children[node.tokens[0]] = parent, node
        return parent

    def _touch(self, path: list[_Node]) -> None:
        for node in reversed(path):
            self._by_age[node] = None
            self._by_age.move_to_end(node)

    def _remove(self, node: _Node) -> None:
        del self._by_age[node], node.siblings[node.tokens[0]]
        self.nbytes -= node.kv.nbytes

"""Extremely randomised trees that grow from a stream of examples."""

import numpy as np

from stillflow.ops import Array, Cell, Context, Namespace, Op, Shape, Spec, invalid, op

# A tree is a table with a row for each node. A leaf has no LEFT child, and a right child follows its sibling.
# From WEIGHT on, a row holds the total weight of the node's examples and the weighted sums of their targets.
FEATURE, THRESHOLD, LEFT, WEIGHT = range(4)


def leaves_of(tree: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    features, lefts = tree[:, FEATURE].astype(np.int64), tree[:, LEFT].astype(np.int64)
    nodes = np.zeros(len(inputs), np.int64)
    moving = np.flatnonzero(lefts[nodes])
    while len(moving):
        here = nodes[moving]
        nodes[moving] = lefts[here] + ~(inputs[moving, features[here]] <= tree[here, THRESHOLD])
        moving = moving[lefts[nodes[moving]] > 0]
    return nodes


@op("tree: float64, inputs: float32", "leaves: int64", on="numpy", fresh=True, differentiable=False)
class TreeLeaves(Op):
    def shape_rule(self, tree: Spec, inputs: Spec) -> Shape:
        return inputs.shape.with_rank(2)[:1]

    def kernel(self, xp: Namespace, tree: Array, inputs: Array) -> Array:
        return leaves_of(tree, inputs)


class _Contest:
    """The splits that compete for one leaf. Its first examples each propose one, and the later ones judge them."""

    def __init__(self, width: int, size: int) -> None:
        self.features, self.thresholds = np.empty(0, np.int64), np.empty(0)
        self.lefts, self.total = np.zeros((size, width)), np.zeros(width)

    def add(self, inputs: np.ndarray, sums: np.ndarray, random: np.random.Generator) -> None:
        count = min(len(self.lefts) - len(self.features), len(inputs))
        if count:
            proposed = random.integers(inputs.shape[1], size=count)
            self.features = np.append(self.features, proposed)
            self.thresholds = np.append(self.thresholds, inputs[np.arange(count), proposed])
        if count < len(inputs):
            self.lefts += (inputs[count:, self.features] <= self.thresholds).T @ sums[count:]
            self.total += sums[count:].sum(0)

    def winner(self) -> int | None:
        """The split that leaves the least squared error, which for one-hot targets is the Gini impurity."""
        usable = np.flatnonzero((self.lefts[:, 0] > 0) & (self.lefts[:, 0] < self.total[0]))
        explained = _explained(self.lefts[usable]) + _explained(self.total - self.lefts[usable])
        if not len(usable) or explained.max() <= _explained(self.total) * (1 + 1e-12):
            return None
        return int(usable[explained.argmax()])


def _explained(sums: np.ndarray) -> np.ndarray:
    return np.square(sums[..., 1:]).sum(-1) / sums[..., 0]


class _Growth:
    """What a tree gathers between splits. Checkpoints do not hold it."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.contests: dict[int, _Contest] = {}
        self.last_size = 0


@op(
    "tree: &float64, inputs: float32, targets: float32, weights: float32",
    on="numpy",
    writes="tree",
    context=True,
    differentiable=False,
)
class GrowTree(Op):
    """Adds a batch to the leaves, and splits each that has seen enough. A full tree no longer changes."""

    max_nodes: int
    num_splits_to_consider: int
    split_after_samples: int
    seed: int

    def kernel(self, xp: Namespace, run: Context, tree: Cell, inputs: Array, targets: Array, weights: Array) -> None:
        if not len(inputs) == len(targets) == len(weights):
            raise invalid(f"Got {len(inputs)} examples, {len(targets)} labels and {len(weights)} weights")
        growth = run.resource(("tree growth", tree.name), lambda: _Growth(self.seed))
        sums = np.column_stack([np.ones(len(inputs)), targets]) * weights[:, None]
        with tree.lock:
            if len(tree.value) != growth.last_size:  # It was initialised again, or restored.
                growth.contests.clear()
            if len(tree.value) < self.max_nodes and len(inputs):
                tree.assign(self._grown(tree.value.copy(), growth, inputs, sums))
            growth.last_size = len(tree.value)

    def _grown(self, tree: np.ndarray, growth: _Growth, inputs: np.ndarray, sums: np.ndarray) -> np.ndarray:
        leaves = leaves_of(tree, inputs)
        order = np.argsort(leaves, kind="stable")
        reached, starts = np.unique(leaves[order], return_index=True)
        tree[reached, WEIGHT:] += np.add.reduceat(sums[order], starts)
        children: list[np.ndarray] = []
        for leaf, rows in zip(reached.tolist(), np.split(order, starts[1:])):
            contest = growth.contests.get(leaf) or _Contest(sums.shape[1], self.num_splits_to_consider)
            contest.add(inputs[rows], sums[rows], growth.random)
            growth.contests[leaf] = contest
            size = len(tree) + len(children)
            if contest.total[0] < self.split_after_samples or size >= self.max_nodes:
                continue
            del growth.contests[leaf]
            if (best := contest.winner()) is not None:
                tree[leaf, :WEIGHT] = contest.features[best], contest.thresholds[best], size
                sides = contest.lefts[best], contest.total - contest.lefts[best]
                children += [np.pad(side, (WEIGHT, 0)) for side in sides]
        return np.vstack([tree, *children])

"""Bootstrap samples, and the back-test that they give a forest for nothing."""

import numpy as np
from scipy import sparse

from algorank.core.arrays import Floats, Ints
from algorank.core.learners.trees import Trees


def bootstrap(groups: Ints, count: int, rng: np.random.Generator) -> list[Ints]:
    """`count` samples of rows, drawing whole groups, which are numbered from 0."""
    n_groups = groups.max() + 1
    draws = rng.integers(n_groups, size=(count, n_groups))
    if n_groups == len(groups):
        return list(draws)
    rows = np.arange(len(groups))
    return [np.repeat(rows, np.bincount(draw, minlength=n_groups)[groups]) for draw in draws]


def out_of_bag_weights(trees: Trees, values: Floats, only: Ints | None = None) -> sparse.csr_array:
    """Shape (n, n): row i is `Trees.weights` of training row i, over the trees that never saw it.

    It is all 0 if there are none, or if `only` leaves it out.
    """
    n, roots = len(values), np.arange(trees.count)
    unseen = np.ones((trees.count, n), dtype=bool)
    unseen[np.repeat(roots, trees.size[roots]), trees.members(roots)] = False
    if only is not None:
        unseen &= np.isin(np.arange(n), only)
    tree, row = unseen.nonzero()
    walks, leaves, shares = trees.descend(values, row, tree)
    reached, leaves = np.unique(leaves, return_inverse=True)
    sizes = trees.size[reached]
    shares /= unseen.sum(0)[row[walks]]
    arrivals = sparse.csr_array((shares, (row[walks], leaves)), shape=(n, len(reached)))
    content = (np.repeat(1 / sizes, sizes), trees.members(reached), np.append(0, sizes.cumsum()))
    return arrivals @ sparse.csr_array(content, shape=(len(reached), n))

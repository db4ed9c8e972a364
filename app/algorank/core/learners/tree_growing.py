"""The loop that grows multi-target regression trees, compiled.

A split is judged by ‖left sum‖² / left size + ‖right sum‖² / right size. That orders splits as
the fall in variance does, as ART's R² does on ranks, and as Gini impurity does on 0 and 1.
"""

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.learners.compilation import compiled

MEDIAN, RANDOM, BEST = range(3)
FEATURE, CUT, LEFT, START, STOP, DEPTH = range(6)  # the columns of the table of nodes

# Free order of summing lets the loops use vector instructions.
_compiled = compiled(fastmath=True, error_model="numpy")


@_compiled
def grow_trees(
    codes: Ints,
    targets: Floats,
    directions: Floats,
    rows: Ints,
    bounds: Ints,
    nodes: Ints,
    split: int,
    tried: int,
    min_leaf: int,
    max_depth: int,
    agreement: float,
    rng: np.random.Generator,
) -> int:
    """Fill `nodes`, beginning with each tree's root, and return how many there are.

    `codes` is (p, n): each value's place among its feature's distinct values. Tree t grows on
    `rows[bounds[t]:bounds[t + 1]]`, which are reordered so that each node's lie together. Rows
    with `code <= CUT` go to the node LEFT and the others to LEFT + 1. A leaf has FEATURE -1.
    A node whose `directions` (unit vectors) have a mean cosine of `agreement` is not split.
    """
    features = np.arange(len(codes))
    values, spare = np.empty(len(rows) + 1, np.int32), np.empty(len(rows) + 1, np.int32)
    keys = np.empty(len(rows), np.int64)
    total, part = np.empty(targets.shape[1]), np.empty(targets.shape[1])
    heading = np.empty(directions.shape[1])
    norms, lengths = _squared_norms(targets), _squared_norms(directions)
    count = len(bounds) - 1

    for root in range(len(bounds) - 1):
        _open_node(nodes, root, bounds[root], bounds[root + 1], 0)
        node, following = root, count
        while node < count:
            start, stop, depth = nodes[node, START], nodes[node, STOP], nodes[node, DEPTH]
            size, current = stop - start, node
            node, following = following, following + 1
            if size < 2 * min_leaf or depth == max_depth:
                continue
            pooled = _sum_rows(targets, rows, start, stop, total) / size
            if pooled >= _sum_of(norms, rows, start, stop) * (1 - 1e-12):
                continue  # all targets are equal
            if agreement < 1:
                cosines = _sum_rows(directions, rows, start, stop, heading)
                cosines -= _sum_of(lengths, rows, start, stop)
                if cosines >= agreement * size * (size - 1):
                    continue

            best_gain, best_feature, best_cut = -1.0, -1, 0
            for drawn in range(len(features)):
                if drawn >= tried and best_feature >= 0:
                    break
                pick = drawn + int(rng.random() * (len(features) - drawn))
                feature = features[pick]
                features[pick], features[drawn] = features[drawn], feature
                low, high = _gather(codes, feature, rows, start, size, values)
                if low == high:
                    continue
                if split == BEST:
                    gain, cut = _best_cut(
                        targets, rows, start, size, values, keys, total, part, min_leaf
                    )
                else:
                    if split == MEDIAN:
                        cut = _median_cut(values, size, low, high)
                    else:
                        cut = low + int(rng.random() * (high - low))
                    left = _rows_up_to(cut, values, rows, start, size, spare)
                    if min(left, size - left) < min_leaf:
                        continue
                    _sum_rows(targets, spare, 0, left, part)
                    gain = _gain(total, part, left, size)
                if gain > best_gain:
                    best_gain, best_feature, best_cut = gain, feature, cut
            if best_feature < 0:
                continue

            middle, cut = _partition(codes, best_feature, best_cut, rows, start, stop, spare)
            nodes[current, FEATURE], nodes[current, LEFT] = best_feature, count
            nodes[current, CUT] = best_cut if split == RANDOM else cut
            _open_node(nodes, count, start, middle, depth + 1)
            _open_node(nodes, count + 1, middle, stop, depth + 1)
            count += 2
    return count


@_compiled
def _open_node(nodes: Ints, node: int, start: int, stop: int, depth: int) -> None:
    nodes[node, FEATURE], nodes[node, CUT], nodes[node, LEFT] = -1, 0, 0
    nodes[node, START], nodes[node, STOP], nodes[node, DEPTH] = start, stop, depth


@_compiled
def _squared_norms(matrix: Floats) -> Floats:
    norms = np.empty(len(matrix))
    for row in range(len(matrix)):
        norms[row] = 0.0
        for column in range(matrix.shape[1]):
            norms[row] += matrix[row, column] * matrix[row, column]
    return norms


@_compiled
def _sum_of(numbers: Floats, rows: Ints, start: int, stop: int) -> float:
    total = 0.0
    for place in range(start, stop):
        total += numbers[rows[place]]
    return total


@_compiled
def _sum_rows(matrix: Floats, rows: Ints, start: int, stop: int, total: Floats) -> float:
    """Write the sum of these rows to `total`, and return its squared norm."""
    for column in range(len(total)):
        total[column] = 0.0
    for place in range(start, stop):
        row = rows[place]
        for column in range(len(total)):
            total[column] += matrix[row, column]
    norm = 0.0
    for column in range(len(total)):
        norm += total[column] * total[column]
    return norm


@_compiled
def _gain(total: Floats, part: Floats, left: int, size: int) -> float:
    left_norm = right_norm = 0.0
    for column in range(len(total)):
        rest = total[column] - part[column]
        left_norm += part[column] * part[column]
        right_norm += rest * rest
    return left_norm / left + right_norm / (size - left)


@_compiled
def _gather(
    codes: Ints, feature: int, rows: Ints, start: int, size: int, values: Ints
) -> tuple[int, int]:
    """Copy the node's codes to `values`, and return the lowest and the highest."""
    low = high = codes[feature, rows[start]]
    for place in range(size):
        value = values[place] = codes[feature, rows[start + place]]
        low, high = min(low, value), max(high, value)
    return low, high


@_compiled
def _median_cut(values: Ints, size: int, low: int, high: int) -> int:
    """The median, or the code below it if it is the highest. Counting beats sorting here."""
    high -= 1
    while low < high:
        middle, below = (low + high) // 2, 0
        for place in range(size):
            below += values[place] <= middle
        if 2 * below >= size:
            high = middle
        else:
            low = middle + 1
    return low


@_compiled
def _rows_up_to(cut: int, values: Ints, rows: Ints, start: int, size: int, found: Ints) -> int:
    count = 0
    for place in range(size):
        # Write every row and advance only past the wanted ones: no branch to mispredict.
        found[count] = rows[start + place]
        count += values[place] <= cut
    return count


@_compiled
def _best_cut(
    targets: Floats,
    rows: Ints,
    start: int,
    size: int,
    values: Ints,
    keys: Ints,
    total: Floats,
    part: Floats,
    min_leaf: int,
) -> tuple[float, int]:
    for place in range(size):
        keys[place] = (np.int64(values[place]) << 32) | rows[start + place]
    _shell_sort(keys, size)
    for column in range(len(part)):
        part[column] = 0.0
    best_gain, best_cut = -1.0, 0
    for left in range(1, size - min_leaf + 1):
        code, row = keys[left - 1] >> 32, keys[left - 1] & 0xFFFFFFFF
        for column in range(len(part)):
            part[column] += targets[row, column]
        if left >= min_leaf and code < keys[left] >> 32:
            gain = _gain(total, part, left, size)
            if gain > best_gain:
                best_gain, best_cut = gain, code
    return best_gain, best_cut


@_compiled
def _shell_sort(keys: Ints, size: int) -> None:
    """Numba's own sort allocates on every call, and takes seconds to compile."""
    gap = size
    while gap > 1:
        gap = max(gap * 3 // 10, 1)
        for end in range(gap, size):
            key, place = keys[end], end
            while place >= gap and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key


@_compiled
def _partition(
    codes: Ints, feature: int, cut: int, rows: Ints, start: int, stop: int, spare: Ints
) -> tuple[int, int]:
    """Move the left rows first. Returns where they end, and the cut midway between the sides."""
    middle, right, below, above = start, 0, 0, codes.shape[1]
    for place in range(start, stop):
        row = rows[middle] = spare[right] = rows[place]
        code = codes[feature, row]
        goes_left = code <= cut
        middle, right = middle + goes_left, right + (not goes_left)
        below = max(below, code if goes_left else 0)
        above = min(above, codes.shape[1] if goes_left else code)
    for place in range(right):
        rows[middle + place] = spare[place]
    return middle, (below + above - 1) // 2

"""How the predictors lie in relation to each other and to the target."""

import numpy as np

from algorank.core.arrays import Floats
from algorank.metafeatures.measures import Values, ratio, standardize, summarize
from algorank.metafeatures.sample import Sample


def measure_geometry(sample: Sample) -> Values:
    X = np.column_stack([standardize(column) for column in sample.X.T])
    rows, width = X.shape
    correlations = np.abs(X.T @ X)[np.triu_indices(width, k=1)] / (rows - 1)
    axes, variances = _principal_axes(X)
    shares = variances / variances.sum()
    targets = np.equal.outer(sample.y, np.unique(sample.y)) if sample.has_classes else sample.y
    target_axes, _ = _principal_axes(targets.reshape(rows, -1).astype(np.float64))
    canonical = np.linalg.svd(axes.T @ target_axes, compute_uv=False)
    distances = np.linalg.norm(X[1:] - X[:-1], axis=1)  # of random pairs: the rows are shuffled
    return {
        **summarize("FeatureCorrelation", correlations),
        **summarize("CanonicalCorrelation", canonical),
        "FirstComponentShare": shares.max(initial=0),
        "ComponentsFor95PercentShare": (np.searchsorted(shares.cumsum(), 0.95) + 1) / width,
        "EffectiveDimension": ratio(1, shares @ shares),
        "DistanceVariation": ratio(distances.std(), distances.mean()),
        "DuplicateRowShare": 1 - len({row.tobytes() for row in X}) / rows,
    }


def _principal_axes(matrix: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis of the centred columns, and the variance along each of its axes."""
    axes, lengths, _ = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    real = lengths > 1e-8 * lengths[0]
    return axes[:, real], lengths[real] ** 2

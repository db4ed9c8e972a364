"""Trees, rules and regressors whose fitted state is plain arrays, so that it can be stored."""

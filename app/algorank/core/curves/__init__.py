"""Learning curves: scores and runtimes by sample size, and what they say of the full dataset."""

"""An Optuna sampler whose trials are the tests of a session."""

from algorank.integrations.optuna_sampler.sampler import AlgorankSampler

__all__ = ["AlgorankSampler"]

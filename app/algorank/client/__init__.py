"""The HTTP client, and its adapters for scikit-learn and Optuna."""

from algorank.client.client import Client
from algorank.client.session import Session

__all__ = ["Client", "Session"]

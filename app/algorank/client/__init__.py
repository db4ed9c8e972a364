"""The HTTP client."""

from algorank.client.client import Client
from algorank.client.session import Session

__all__ = ["Client", "Session"]

"""The HTTP client."""

from algorank.client.client import Client

__all__ = ["Client"]

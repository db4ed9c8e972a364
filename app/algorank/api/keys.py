"""Routes of API keys. All need an admin key."""

from typing import Annotated

from fastapi import Depends, Request

from algorank.access import ADMIN
from algorank.api.routing import Id, TheWindow, make_router
from algorank.contract.common import Page
from algorank.contract.service import IssuedKey, Key, NewKey
from algorank.services.keys import Keyring

router = make_router("keys")


async def _keyring(request: Request) -> Keyring:
    return request.app.state.keyring


TheKeyring = Annotated[Keyring, Depends(_keyring)]


@router.post("/v1/keys", dependencies=[ADMIN], status_code=201)
def create_key(keyring: TheKeyring, body: NewKey) -> IssuedKey:
    """Once a key exists, every request needs one, on loopback too."""
    return keyring.create(body)


@router.get("/v1/keys", dependencies=[ADMIN])
def list_keys(keyring: TheKeyring, window: TheWindow) -> Page[Key]:
    """Revoked ones included."""
    return keyring.page(window)


@router.delete("/v1/keys/{id}", dependencies=[ADMIN])
def revoke_key(keyring: TheKeyring, id: Id) -> Key:
    """It stops working at once, on every replica."""
    return keyring.revoke(id)

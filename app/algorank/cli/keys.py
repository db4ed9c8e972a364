"""`algorank keys`."""

from typing import Annotated
from uuid import UUID

import typer
from rich.table import Table

from algorank.cli.common import UrlOption, console, messages
from algorank.client import Client
from algorank.contract.service import Role

keys = typer.Typer(help="Create, list and revoke API keys, as an admin.", no_args_is_help=True)


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: Annotated[Role, typer.Option(help="What it may do.")],
    url: UrlOption = None,
) -> None:
    """Print a new key. From the first one on, every request needs a key."""
    issued = Client(url).create_key(name, role)
    messages.print(f"The new {role} key has the id {issued.id}. It is shown this once:")
    typer.echo(issued.key)


@keys.command("list")
def list_keys(url: UrlOption = None) -> None:
    """Show every key's id, name and role."""
    table = Table("Id", "Name", "Role", "Created", "Revoked", box=None)
    table.columns[0].no_wrap = True
    for key in Client(url).api_keys():
        revoked = f"{key.revoked_at:%Y-%m-%d}" if key.revoked_at else ""
        table.add_row(str(key.id), key.name, key.role, f"{key.created_at:%Y-%m-%d}", revoked)
    console.print(table)


@keys.command()
def revoke(key_id: Annotated[UUID, typer.Argument(metavar="ID")], url: UrlOption = None) -> None:
    """Stop a key from working, at once."""
    console.print(f"Revoked {Client(url).revoke_key(key_id).name}")

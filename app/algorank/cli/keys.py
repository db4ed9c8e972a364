"""`algorank keys`."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

import typer
from rich.table import Table

from algorank.cli.common import TextConsole, UrlOption, checked_time, console, messages
from algorank.client import Client
from algorank.contract.service import Role

TABLE_WIDTH = 140  # in less, names and dates would be cut short

keys = typer.Typer(help="Create, list and revoke API keys, as an admin.", no_args_is_help=True)


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: Annotated[Role, typer.Option(help="What it may do.")],
    scenarios: Annotated[
        list[str] | None,
        typer.Option("--scenario", "--scenarios", help="Limit it to this one. May be repeated."),
    ] = None,
    expires_at: Annotated[
        str | None,
        typer.Option(callback=checked_time, metavar="DATE", help="When it stops working."),
    ] = None,
    url: UrlOption = None,
) -> None:
    """Print a new key. From the first one on, every request needs a key."""
    named = [each.strip() for listed in scenarios or () for each in listed.split(",")]
    issued = Client(url).create_key(name, role, scenarios=named or None, expires_at=expires_at)
    messages.print(f"The new {role} key has the id {issued.id}. It is shown this once:")
    typer.echo(issued.key)


@keys.command("list")
def list_keys(url: UrlOption = None) -> None:
    """Show every key's id, name, role and limits, and when it was last used."""
    table = Table("Id", "Name", "Role", "Scenarios", "Created", "Used", "Ends", box=None)
    table.columns[0].no_wrap = True
    for key in Client(url).api_keys():
        ends = f"revoked {_day(key.revoked_at)}" if key.revoked_at else _day(key.expires_at)
        days = _day(key.created_at), _day(key.last_used_at), ends
        table.add_row(str(key.id), key.name, key.role, ", ".join(key.scenarios or ["all"]), *days)
    TextConsole(width=max(console.width, TABLE_WIDTH)).print(table)


def _day(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d}" if moment else ""


@keys.command()
def revoke(key_id: Annotated[UUID, typer.Argument(metavar="ID")], url: UrlOption = None) -> None:
    """Stop a key from working, at once."""
    console.print(f"Revoked {Client(url).revoke_key(key_id).name}")

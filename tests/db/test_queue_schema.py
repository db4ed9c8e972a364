"""The queue's tables come from our migrations, not from whichever procrastinate is installed."""

from procrastinate.schema import SchemaManager

from algorank.db.migrate import MIGRATIONS
from support.service import api_alone, create, ladder


def test_the_pinned_procrastinate_expects_the_schema_that_the_migrations_install():
    """If this fails, procrastinate has changed its tables, and we need a migration for that."""
    assert (MIGRATIONS / "queue_schema_0001.sql").read_text().endswith(SchemaManager.get_schema())


def test_the_first_migration_ignores_the_installed_schema(database_url, monkeypatch):
    monkeypatch.setattr(SchemaManager, "get_schema", staticmethod(lambda: "SELECT 1 / 0"))
    with api_alone(database_url) as http:
        assert http.get(f"{create(http, 's', ladder())}/models").json()["items"]

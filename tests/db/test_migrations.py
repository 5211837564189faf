"""The migrations build exactly the schema that the packages declare."""

import re
from contextlib import closing

from tahsil.db.database import Database
from tahsil.db.schema import all_tables, metadata

DESCRIBE = {
    "sqlite": """SELECT tbl_name, sql FROM sqlite_master WHERE type IN ('table', 'index')""",
    "postgresql": """
        SELECT table_name, concat_ws(' ', column_name, data_type, is_nullable, collation_name)
        FROM information_schema.columns WHERE table_schema = 'public'
        UNION ALL SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION ALL SELECT conrelid::regclass::text, conname || ' ' || pg_get_constraintdef(oid)
        FROM pg_constraint WHERE connamespace = 'public'::regnamespace AND contype <> 't'""",
}


def described(database):
    with database.transaction(writable=False) as connection:
        found = connection.fetch(DESCRIBE[database.engine])
    return {
        (table, line.strip(" \t,"))
        for table, text in found
        for line in re.split("\n", text or "")
        if not table.startswith(("alembic", "sqlite"))
    }


def test_the_migrated_schema_is_the_declared_one(database, engine, request, tmp_path):
    is_sqlite = engine == "sqlite"
    place = tmp_path / "new" if is_sqlite else request.getfixturevalue("cluster").create("declared")
    with closing(Database(place)) as declared:
        with declared.writing.begin() as connection:
            metadata.create_all(connection, all_tables())
        assert described(database) == described(declared)


def test_every_installation_makes_its_indexes_in_one_order(tmp_path):
    indexes = "SELECT tbl_name, name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
    with (
        closing(Database.open(tmp_path / "new.sqlite")) as database,
        database.transaction(writable=False) as connection,
    ):
        made = connection.fetch(f"{indexes} ORDER BY tbl_name, rowid")
    assert made and made == sorted(made)


def test_a_copy_leaves_every_index_and_foreign_key_in_place(database, request):
    before = described(database)
    request.getfixturevalue("demo")
    assert described(database) == before

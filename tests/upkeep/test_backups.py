import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from tahsil.db import copying, guards, migrate
from tahsil.db.database import Database
from tahsil.db.query import Query
from tahsil.db.schema import all_tables
from tahsil.upkeep import backups, runs, secret_key
from tests.db.test_migrations import described
from tests.support.books import Books
from tests.support.web import server_process


def everything(database):
    with database.across_companies() as door:
        return {
            table.name: door.all(Query.across_companies(select(table).order_by(*table.primary_key)))
            for table in all_tables()
            if table.name not in ("upkeep_runs", "key_marks")
        }


def test_a_backup_holds_every_row_and_nothing_uncommitted(database, demo, books, tmp_path):
    before = everything(database)
    with books.write() as tx:
        tx.connection.execute("UPDATE companies SET city = 'not committed yet'")
        backups.back_up(database, tmp_path / "yedek")
    assert [path.name for path in tmp_path.glob("*yedek*")] == ["yedek"]
    with closing(Database(tmp_path / "yedek")) as copy:
        assert everything(copy) == before


def test_restoring_never_overwrites_unasked_and_saves_what_it_replaces(books, tahsil, tmp_path):
    customer, file = books.customer(), tmp_path / "yedek"
    books.invoice(customer, 1_000)
    assert tahsil("backup", file).status == 0
    assert "zaten var" in tahsil("backup", file).err
    books.pay(customer, 400)

    assert "--replace" in tahsil("restore", file).err
    assert books.accounts()["120"] == 600
    books.database.close()
    assert tahsil("restore", file, "--replace").status == 0
    assert books.accounts()["120"] == 1_000
    books.pay(customer, 100)

    [replaced] = (tmp_path / "data" / "backups").glob("before-restore-*")
    with closing(Database(replaced)) as copy:
        assert Books(copy, books.company_id).accounts()["120"] == 600


def test_a_damaged_backup_is_refused_and_changes_nothing(books, tahsil, tmp_path):
    books.invoice(books.customer(), 1_000)
    good, bad = tmp_path / "good", tmp_path / "bad"
    tahsil("backup", good)
    for content in (b"", b"not a backup" * 100, good.read_bytes()[:-20_000]):
        bad.write_bytes(content)
        assert "eksiksiz bir Tahsil yedeği değil" in tahsil("restore", bad, "--replace").err
    with closing(sqlite3.connect(good)) as tampered:
        tampered.executescript("DROP TRIGGER lines_no_delete; DELETE FROM lines WHERE lira < 0")
    assert "borcu ile alacağı tutmuyor" in tahsil("restore", good, "--replace").err
    assert books.accounts() == {"120": 1_000, "600": -1_000}


def test_nothing_is_replaced_under_a_running_server(books, tahsil, tmp_path):
    customer, file = books.customer(), tmp_path / "yedek"
    tahsil("backup", file)
    books.invoice(customer, 1_000)
    books.database.close()
    with server_process("--no-worker"):
        assert "Önce durdurun" in tahsil("restore", file, "--replace").err
    assert books.accounts()["120"] == 1_000


def test_a_session_that_was_ended_does_not_come_back_with_a_backup(web, tahsil, tmp_path):
    owner = web.signed_in()
    tahsil("backup", tmp_path / "yedek")
    assert owner.get("/").status_code == 200
    web.books.database.close()
    assert tahsil("restore", tmp_path / "yedek", "--replace").status == 0
    assert owner.get("/").headers["location"] == "/sign-in"


def test_a_new_machine_is_told_that_it_lacks_the_secret_key(books, tahsil, tmp_path, monkeypatch):
    tahsil("backup", tmp_path / "yedek")
    monkeypatch.delenv("TAHSIL_DATABASE_URL", raising=False)
    monkeypatch.setenv("TAHSIL_DATA_DIR", str(tmp_path / "with the key"))
    assert tahsil("restore", tmp_path / "yedek").err == ""
    monkeypatch.setenv("TAHSIL_DATA_DIR", str(tmp_path / "without"))
    monkeypatch.delenv("TAHSIL_SECRET_KEY")
    restored = tahsil("restore", tmp_path / "yedek")
    assert restored.status == 0 and "başka bir gizli anahtarla" in restored.err
    with closing(Database.open()) as database:
        assert secret_key.take_over(database) and not secret_key.take_over(database)
        made = [tmp_path / "yedek", tmp_path / "without", *(tmp_path / "without").iterdir()]
        assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in made)


def wreck_the_header(path):
    with path.open("r+b") as file:
        file.write(b"\xff" * 200)


def wreck_a_table(path):
    with closing(sqlite3.connect(path)) as raw:
        [(page, size)] = raw.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'lines'"
        )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def cut_it_short(path):
    os.truncate(path, 10_000)


def upgrade_it(path):
    with closing(sqlite3.connect(path)) as raw:
        raw.executescript("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize("engine", ["sqlite"])
class TestOnSqlite:
    @pytest.mark.parametrize("spoil", [wreck_the_header, wreck_a_table, cut_it_short, upgrade_it])
    def test_a_file_that_cannot_be_opened_is_kept_and_replaced(
        self, books, location, tahsil, tmp_path, spoil
    ):
        books.invoice(books.customer(), 1_000)
        tahsil("backup", tmp_path / "yedek")
        books.database.close()
        spoil(location)
        spoilt = location.read_bytes()
        assert "--replace" in tahsil("restore", tmp_path / "yedek").err
        assert tahsil("restore", tmp_path / "yedek", "--replace").status == 0
        assert books.accounts()["120"] == 1_000
        [kept] = (location.parent / "backups").glob("before-restore-*.sqlite")
        assert kept.read_bytes() == spoilt

    @pytest.mark.breaks_the_books
    def test_a_damaged_file_is_reported_and_never_passes_for_a_backup(self, books, location):
        books.invoice(books.customer(), 1_000)
        books.database.close()
        wreck_a_table(location)
        backups.daily(books.database)
        assert "bozuk" in books.ask(runs.last, runs.BACKUP).problem
        assert list((location.parent / "backups").iterdir()) == []

    def test_a_firm_moves_to_postgres_whole(self, database, demo, cluster, tahsil):
        url = cluster.create("moved")
        with database.read(demo.company_id) as tx:
            tx.connection.fetch("SELECT 1 FROM companies")
            assert "Önce durdurun" in tahsil("copy-to", url).err
        database.close()
        assert tahsil("copy-to", url).status == 0
        with closing(Database(url)) as moved:
            assert everything(moved) == everything(database)
        database.close()
        assert "zaten kayıt var" in tahsil("copy-to", url).err

    def test_a_week_of_daily_backups_is_kept_in_two_places(
        self, books, clock, tmp_path, monkeypatch
    ):
        elsewhere = tmp_path / "usb"
        monkeypatch.setenv("TAHSIL_BACKUP_DIR", str(elsewhere))
        backups.daily(books.database)
        assert books.ask(runs.last, runs.SECOND_COPY).problem
        elsewhere.mkdir()
        for _ in range(18):
            clock.advance(hours=12)
            backups.daily(books.database)
        week = [f"tahsil-2027-01-{day:02}.sqlite" for day in range(7, 14)]
        for folder in (tmp_path / "data" / "backups", elsewhere):
            assert sorted(path.name for path in folder.iterdir()) == week
            assert os.name == "nt" or (folder / week[0]).stat().st_mode & 0o077 == 0
        for name in (runs.BACKUP, runs.SECOND_COPY, runs.VERIFY):
            assert books.ask(runs.last, name).problem is None

    def test_backups_from_a_clock_set_ahead_push_out_no_new_one(self, books, tmp_path):
        (folder := tmp_path / "data" / "backups").mkdir()
        for day in range(1, 9):
            (folder / f"tahsil-2031-01-0{day}.sqlite").touch()
        backups.daily(books.database)
        assert (folder / "tahsil-2027-01-04.sqlite").exists()

    def test_an_upgrade_is_backed_up_first(self, books, location, tmp_path, monkeypatch):
        scripts = shutil.copytree(migrate.SCRIPTS, tmp_path / "migrations")
        (scripts / "versions" / "0002_next.py").write_text(
            "from alembic import op\nrevision, down_revision = '0002', '0001'\n"
            "def upgrade():\n    op.execute('DROP TRIGGER lines_no_delete')\n"
        )
        monkeypatch.setattr(migrate, "SCRIPTS", scripts)
        monkeypatch.setattr(migrate, "SCHEMA_VERSION", "0002")
        Database.open(location).close()
        saved = location.parent / "backups" / "before-upgrade-from-0001.sqlite"
        for path, version in ((saved, "0001"), (location, "0002")):
            with closing(Database(path)) as each, each.transaction(writable=False) as connection:
                assert migrate.stored_version(connection) == version


def test_every_value_survives_a_copy_there_and_back(database, demo, cluster, tmp_path):
    url = cluster.create(name := f"german_{database.engine}")
    cluster.admin(f"ALTER DATABASE {name} SET DateStyle = German")
    with closing(Database.open(url)) as there, closing(Database.open(tmp_path / "back")) as back:
        copying.copy(database, there)
        copying.copy(there, back)
        assert everything(database) == everything(there) == everything(back)


@pytest.mark.parametrize("engine", ["postgresql"])
def test_a_copy_that_fails_leaves_its_target_whole(database, books, tmp_path):
    books.invoice(books.customer(), 12_345)
    backups.back_up(database, path := tmp_path / "orphans.sqlite")
    with closing(sqlite3.connect(path)) as file:
        file.executescript("DELETE FROM customers")
    before = everything(database), described(database)
    with closing(Database.open(path)) as source, pytest.raises(Exception, match="foreign key"):
        copying.copy(source, database)
    assert (everything(database), described(database)) == before
    with database.transaction(writable=False) as connection:
        assert guards.missing(connection) == []

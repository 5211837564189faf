from typing import Annotated

import typer

from tahsil import config
from tahsil.cli.common import new_app, open_database, warn
from tahsil.core.i18n import _

app = new_app()
Port = Annotated[int, typer.Option(min=1, max=65535, help=_("The port to listen on."))]


@app.command(help=_("Serve the back office, the API and the worker."))
def serve(
    host: Annotated[
        str, typer.Option(help=_("The address to listen on. 0.0.0.0 lets other computers in."))
    ] = "127.0.0.1",
    port: Port = 8000,
    no_worker: Annotated[
        bool, typer.Option("--no-worker", help=_("Leave the jobs to `tahsil worker`."))
    ] = False,
) -> None:
    from tahsil.people import links
    from tahsil.server import running
    from tahsil.upkeep import secret_key

    with open_database() as database:
        warn(secret_key.take_over(database))

        def announce(address: str) -> None:
            with database.across_companies(write=True) as door:
                setup = links.for_setup(door)
            print(_("Tahsil is at {url}", url=address), flush=True)
            if setup:
                print(_("Set up your company here: {url}", url=address + setup), flush=True)
            if database.engine == "sqlite":
                print(_("The data and its backups are in {path}", path=config.data_dir()))
            print(_("Leave this running. Ctrl+C stops it."), flush=True)

        running.serve(database, host, port, announce, with_worker=not no_worker)

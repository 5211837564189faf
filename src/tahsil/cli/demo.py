import os
from datetime import timedelta

from tahsil.cli.common import new_app, open_database, warn
from tahsil.cli.serve import Port
from tahsil.core.i18n import _

app = new_app()


@app.command(help=_("Serve a sample company."))
def demo(port: Port = 8000) -> None:
    from tahsil import config
    from tahsil.demo import resetting
    from tahsil.jobs.handlers import every
    from tahsil.server import running

    running.claim_address("127.0.0.1", port)
    # Its own folder and its own key: whatever the environment says, no real company is in reach.
    os.environ["TAHSIL_DATA_DIR"] = str(config.data_dir() / "demo")
    for name in ("TAHSIL_DATABASE_URL", "TAHSIL_SECRET_KEY", "TAHSIL_BACKUP_DIR"):
        os.environ.pop(name, None)
    # Known before the story is played, so that its messages carry pay links.
    os.environ["TAHSIL_PUBLIC_URL"] = config.public_url() or f"http://127.0.0.1:{port}"
    every(timedelta(minutes=10), "tahsil.demo.resetting:nightly")

    def announce(address: str) -> None:
        print(_("Tahsil is at {url}", url=address), flush=True)

    warn(_("Making up a year of trade for the sample company. This takes a few seconds."))
    with open_database() as database:
        resetting.refresh(database)
        running.serve(database, "127.0.0.1", port, announce, is_demo=True)

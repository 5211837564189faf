import asyncio
from contextlib import closing

from tahsil.cli.common import new_app, open_database, warn
from tahsil.core.i18n import _

app = new_app()


@app.command(help=_("Run the background worker by itself."))
def worker() -> None:
    import structlog

    from tahsil.db.writer import Writer
    from tahsil.jobs.worker import Worker
    from tahsil.server import logs, process
    from tahsil.upkeep import secret_key

    async def work(writer: Writer) -> None:
        stop = asyncio.Event()
        process.prepare_loop(stop.set)
        structlog.get_logger().info("worker.started")
        await Worker(writer).run(stop)

    logs.configure()
    with open_database() as database, closing(Writer(database)) as writer:
        warn(secret_key.take_over(database))
        asyncio.run(work(writer))

"""A proof in a process of its own, so that it cannot harm another or leave anything behind."""

import multiprocessing
import os
import secrets
import signal
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from proofs.harness import Row, Trial, wait_for
from tahsil import wiring
from tests.support import postgres


def _run(name, folder, scale, seed, pipe):
    os.setpgid(0, 0)
    tempfile.tempdir = folder
    os.environ.update(TAHSIL_SECRET_KEY=secrets.token_hex(), TAHSIL_DATA_DIR=folder, TMPDIR=folder)
    wiring.load()
    with postgres.cluster(durable=True) as cluster:
        import_module(f"proofs.{name}").run(Trial(Path(folder), cluster, scale, seed, pipe.send))


class Proof:
    def __init__(self, name, scale, seed):
        self.name, self.started = name, time.monotonic()
        self.folder = tempfile.TemporaryDirectory(prefix="tahsil-proof-")
        Path(self.folder.name).chmod(0o711)  # under root, PostgreSQL runs as another user
        context = multiprocessing.get_context("spawn")
        self.pipe, sending = context.Pipe(duplex=False)
        arguments = name, self.folder.name, scale, seed, sending
        self.process = context.Process(target=_run, args=arguments)
        self.process.start()
        sending.close()

    def next_row(self):
        """After the last one the pipe is closed. A proof that crashed gives a row that says so."""
        with suppress(EOFError):
            return self.pipe.recv()
        self.process.join(30)
        self.close()
        if not self.process.exitcode:
            return None
        fault, seconds = f"exit status {self.process.exitcode}", time.monotonic() - self.started
        return Row(f"The proof `{self.name}` runs to its end", "", "", [fault], seconds)

    def close(self):
        if self.pipe.closed:
            return
        self.pipe.close()
        self.process.kill()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
        # A PostgreSQL server leaves the group of the process that started it.
        for file in list(Path(self.folder.name).rglob("postmaster.pid")):
            with suppress(ProcessLookupError, FileNotFoundError):
                os.kill(int(file.read_text().split()[0]), signal.SIGQUIT)
                wait_for(lambda file=file: not file.exists(), "PostgreSQL did not stop")
        self.folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.close()

"""Tahsil's processes and nginx on loopback, each of which can be killed and started again."""

import os
import shutil
import ssl
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from proofs import harness
from tests.support.messaging import authority
from tests.support.postgres import free_port
from tests.support.web import Client, wait_until_up

NGINX_SITE = Path(__file__).parent.parent / "deploy" / "nginx.conf"
wait_for = partial(harness.wait_for, pause=0.1)


class Node:
    """A web process or a worker. Each life begins with an empty data folder of its own."""

    def __init__(self, trial, *, is_web):
        self.trial, self.process, self.logs = trial, None, []
        self.port = free_port() if is_web else None
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        folder = self.trial.scratch()
        self.logs.append(folder / "log")
        words = ["serve", "--no-worker", "--port", str(self.port)] if self.port else ["worker"]
        with self.logs[-1].open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tahsil", *words],
                env=os.environ | {"TAHSIL_DATA_DIR": str(folder / "data")},
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    def is_alive(self):
        return self.process.poll() is None

    def wait(self):
        if self.port:
            wait_until_up(self.url, self.is_alive)
        else:
            wait_for(lambda: "worker.started" in self.logs[-1].read_text(), "no worker started")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def client(url, address="127.0.0.1", **options):
    """From the given loopback address, trusting only the certificate that `nginx` made."""
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority().configure_trust(trust)
    transport = httpx.HTTPTransport(verify=trust, local_address=address)
    return Client(base_url=url, transport=transport, timeout=60, trust_env=False, **options)


def _site(folder, port, upstream_ports):
    """The site that the deployment page ships, with only its addresses and paths changed."""
    issued = authority().issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
    issued.private_key_pem.write_to_path(folder / "privkey.pem")
    site = NGINX_SITE.read_text()
    upstream = next(line for line in site.splitlines(True) if "127.0.0.1:8000" in line)
    for shipped, own in {
        upstream: "".join(upstream.replace(":8000", f":{each}") for each in upstream_ports),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/letsencrypt/live/tahsil.example.com": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        site = site.replace(shipped, own)
    return site


@contextmanager
def nginx(folder, port, upstream_ports):
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder / kind};\n" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder / 'pid'}; events {{}}\n"
        f"http {{\naccess_log off;\n{paths}{_site(folder, port, upstream_ports)}}}\n"
    )
    words = [program, "-p", folder, "-e", folder / "error.log", "-c", folder / "nginx.conf"]
    with subprocess.Popen(words) as process:
        try:
            wait_until_up(f"https://127.0.0.1:{port}", lambda: process.poll() is None)
            yield
        finally:
            process.terminate()

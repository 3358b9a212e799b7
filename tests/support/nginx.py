"""Debian's nginx on loopback, with TLS, in front of made-up sites."""

import os
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.processes import eventually


def program(name):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Nginx:
    def __init__(self, folder, servers):
        """`servers` has the directives of each server block, by port."""
        self.certificate, key, self.pid_file = folder / "certificate.pem", folder / "key.pem", folder / "nginx.pid"
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
        names = "subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [program("openssl"), *make.split(), names, "-keyout", key, "-out", self.certificate],
            check=True,
            capture_output=True,
        )
        blocks = "".join(f"server {{ listen 127.0.0.1:{port} ssl; {text} }}" for port, text in servers.items())
        scratch = "".join(
            f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(
            f"{'user root;' * (os.getuid() == 0)} daemon off; pid {self.pid_file}; events {{}}"
            f"http {{ types {{ text/html html; text/javascript js; }} {scratch}"
            f"ssl_certificate {self.certificate}; ssl_certificate_key {key}; {blocks} }}"
        )
        self._process = subprocess.Popen([program("nginx"), "-e", folder / "nginx.errors", "-c", folder / "nginx.conf"])
        for port in servers:
            eventually(lambda port=port: socket.create_connection(("127.0.0.1", port)).close() or True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGTERM)
        self._process.wait(30)

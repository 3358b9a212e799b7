import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from p2pagent.simulation.demo.agents import free_port


@contextmanager
def dask_cluster():
    """The address of a real scheduler with two workers."""
    port, local = free_port(), ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", f"127.0.0.1:{port}", "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        for each in (["scheduler", "--port", str(port)], worker, worker):
            process = subprocess.Popen([sys.executable, "-m", "dask", *each, *local], stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
        with pytest.importorskip("distributed").Client(f"127.0.0.1:{port}", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield f"127.0.0.1:{port}"

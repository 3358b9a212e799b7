import time

from tests.support.processes import BROWSER

START = 1_700_000_000


def line(address, second, target, status=200, agent=BROWSER, method="GET", login="-"):
    """In the combined format, or the common one if there is no agent."""
    stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START + second))
    common = f'{address} - {login} [{stamp}] "{method} {target} HTTP/1.1" {status} 512'
    return common + ("\n" if agent is None else f' "-" "{agent}"\n')


def trails(readers, *paths, second=0, **options):
    """The lines of several readers who each read the same pages, a minute apart."""
    return [
        line(f"192.0.{reader}.1", second + 60 * step, path, **options)
        for step, path in enumerate(paths)
        for reader in readers
    ]

"""Access logs of any size, with a real site's skew.

Popularity follows a power law. Readers mostly stay near where they are, and a quarter of their moves are jumps to
any document, by its popularity. Two lines in five are visits, two are assets, and one is a robot's.
"""

import time
from pathlib import Path

import numpy as np
import polars as pl

LINES_PER_FILE = 1_000_000
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:{}.0) Gecko/20100101 Firefox/140.0"
ROBOT = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"


class Site:
    def __init__(self, documents, seed=None):
        self.random, self.documents = np.random.default_rng(seed), documents

    def popular(self, count):
        return self.documents * self.random.random(count) ** 3

    def walk(self, visits):
        """Each visit's trail, its step in that trail, and its document's path."""
        random, position = self.random, np.arange(visits)
        begins = (random.random(visits) < 0.25) | (position == 0)
        jumped = np.maximum.accumulate(position * (begins | (random.random(visits) < 0.25)))
        drift = random.laplace(0, 6, visits).cumsum()
        rank = (self.popular(visits)[jumped] + drift - drift[jumped]).astype(int) % self.documents
        scattered = rank * 1_000_000_007 % self.documents  # so that an id says nothing of popularity
        step = position - np.maximum.accumulate(position * begins)
        return begins.cumsum() - 1, step, "/items/" + pl.Series(scattered).cast(str)

    def trails(self, visits):
        trail, _, path = self.walk(visits)
        return pl.DataFrame({"trail": trail, "path": path}).group_by("trail").agg("path")["path"].to_list()

    def lines(self, count, start, seconds):
        """A column of about this many lines, in order of time."""
        trail, step, path = self.walk(count * 2 // 5)
        host = self.random.integers(1 << 24, size=len(trail))[trail]
        begun = start + seconds * trail / (trail[-1] + 1)
        visits = pl.DataFrame({"host": host, "path": path, "time": begun + 70 * step})
        visits = visits.with_columns(agent=pl.format(BROWSER, 100 + pl.col("host") % 41))
        assets = visits.with_columns(path=pl.lit("/site.css"))
        robots = visits.gather_every(2).with_columns(host=pl.lit(7, pl.Int64), agent=pl.lit(ROBOT))
        octets = (pl.col("host") // 256**place % 256 for place in range(3))
        stamp = pl.from_epoch(pl.col("time").cast(int)).dt.strftime("%d/%b/%Y:%H:%M:%S")
        line = '10.{}.{}.{} - - [{} +0000] "GET {} HTTP/1.1" 200 5120 "-" "{}"'
        every = pl.concat([visits, assets, robots]).sort("time", maintain_order=True)
        return every.select(line=pl.format(line, *octets, stamp, "path", "agent"))

    def write(self, folder, lines):
        """Eighty days' logs, a file for each million lines."""
        files = -(-lines // LINES_PER_FILE)
        start, seconds = time.time() - 90 * 86_400, 80 * 86_400 / files
        paths = [Path(folder, f"access.log.{files - number}") for number in range(files)]
        for number, path in enumerate(paths):
            part = self.lines(lines // files, start + number * seconds, seconds)
            part.write_csv(path, include_header=False, quote_style="never")
        return paths

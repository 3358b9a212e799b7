"""Time `map build` and `search` on a large made-up catalogue, as whole processes.

python -m simulations.benchmarks.maps [--documents 200000] [--words 300]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from simulations.benchmarks.inputs import spelled

TOPICS = 200
VOCABULARY = 1_000_000
TOPIC_WORDS = 2000
TOPIC_SHARE = 0.25


def write_catalog(path, documents, length):
    """Words follow Zipf's law: a quarter within the document's topic, and the rest over the whole vocabulary."""
    random, words = np.random.default_rng(0), np.array([spelled(number) for number in range(VOCABULARY)], object)
    topics = random.integers(1000, 100_000, (TOPICS, TOPIC_WORDS))
    with path.open("w") as file:
        for number in range(documents):
            general = (VOCABULARY ** random.random(length)).astype(int) - 1
            own = topics[number % TOPICS, (TOPIC_WORDS ** random.random(length)).astype(int) - 1]
            text = words[np.where(random.random(length) < TOPIC_SHARE, own, general)]
            record = {"document": str(number), "title": " ".join(text[:6]), "text": " ".join(text[6:])}
            file.write(json.dumps(record) + "\n")
    return " ".join(words[topics[0, :3]])


def timed(name, home, *words):
    started = time.perf_counter()
    command = [sys.executable, "-m", "p2pagent", "--home", home, *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    print(f"{name:16} {time.perf_counter() - started:6.1f} s {usage.ru_maxrss / 1024:7.0f} MB", flush=True)
    return output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--words", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        catalog, home = Path(scratch, "catalog.jsonl"), Path(scratch, "home")
        query = write_catalog(catalog, options.documents, options.words)
        timed("catalog import", home, "catalog", "import", catalog)
        cells = json.loads(timed("map build", home, "map", "build", "--json"))["cells"]
        timed("search", home, "search", query)
    topics = [Counter(int(document) % TOPICS for document in cell["documents"]) for cell in cells]
    purity = sum(max(counts.values(), default=0) for counts in topics) / options.documents
    print(f"{len(cells)} cells, purity {purity:.3f} over {TOPICS} topics")


if __name__ == "__main__":
    main()

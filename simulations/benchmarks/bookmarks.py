"""Time importing, learning and accepting, beside scikit-learn's LinearSVC fitted on letter n-grams.

    python simulations/benchmarks/bookmarks.py [--links 20000] [--folders 500]

The links are generated: each folder favours a few dozen words of a made-up language with Zipf's frequencies.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from random import Random

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from p2pagent import Bookmarks
from p2pagent.personal.agent import PersonalAgent
from p2pagent.settings import Settings
from p2pagent.simulation.network import Network

SYLLABLES = [first + vowel + last for first in "bcdfgklmnprstv" for vowel in "aeiou" for last in ("", "n", "r", "s")]
ACCEPTED = 30


def generate(links, folders):
    random = Random(0)
    words = ["".join(random.choices(SYLLABLES, k=random.randint(1, 4))) for _ in range(30_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    topics = [random.sample(words[100:5000], 40) for _ in range(folders)]
    for number in range(links):
        topic = topics[folder := number % folders]
        text = random.choices(topic, k=4) + random.choices(words, cum_weights=zipf, k=12)
        random.shuffle(text)
        yield {
            "folder": [f"Part {folder % 4}", f"{topic[0]} {topic[1]}"],
            "url": f"https://{random.choices(words, cum_weights=zipf)[0]}.example/{text[0]}/{number}",
            "title": " ".join(text[:4]),
            "description": " ".join(text[4:]),
        }


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def svc_text(row):
    return f"{row['title']} {row['description']} {re.sub('[^A-Za-z0-9]+', ' ', row['url'].partition('//')[2])}"


class Owner(Bookmarks):
    """A home on disk, whose three colleagues are on a network in memory."""

    def __init__(self, home, network):
        super().__init__(home)
        self.membership = network.start("owner", self.home.settings, self.home.database)


def measure(rows, offered, folder):
    network, names = Network(), ["a", "b", "c"]
    owner = Owner(folder / "home", network)
    colleague, *_ = [PersonalAgent(network.start(name, Settings()), Settings().personal) for name in names]
    network.form_group("Benchmark", ["owner", *names], "personal")
    for name, content in (("own", rows), ("offered", offered)):
        (folder / name).write_text("".join(json.dumps(row) + "\n" for row in content))

    figures = {"import and learn": timed(owner.import_file, folder / "own")}
    owner.share("/")  # a sees everything, and b and c each all but another quarter
    owner.share("Part 1", member="b", allow=False)
    owner.share("Part 2", member="c", allow=False)
    figures["learn three views"] = timed(owner.agent.learn)
    assert len({owner.agent.views.of(member).name for member in owner.agent.node.directory.peers()}) == 3

    with Bookmarks() as giver:
        giver.agent = colleague
        giver.import_file(folder / "offered")
        giver.share("Part 0")  # which is in all three views
    owner.browse("a")
    figures["rank suggestions"] = timed(owner.suggestions)
    owner.agent.announce()

    def accept(url):
        owner.accept(url)
        owner.agent.learn()
        owner.agent.announce()

    urls = list(dict.fromkeys(each.url for each in owner.suggestions("Part 0")))[:ACCEPTED]
    accepting = [timed(accept, url) for url in urls]
    figures["accept one, median"], figures["accept one, slowest"] = statistics.median(accepting), max(accepting)
    classifying = [timed(owner.classify, row["url"], row["title"], row["description"]) for row in offered[-ACCEPTED:]]
    figures["classify one, median"] = statistics.median(classifying)
    owner.close()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=20_000)
    parser.add_argument("--folders", type=int, default=500)
    options = parser.parse_args()
    rows = list(generate(options.links + 4 * options.folders, options.folders))
    rows, offered = rows[: options.links], rows[options.links :]
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(rows, offered, Path(folder))
    svc = make_pipeline(TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(3, 5)), LinearSVC())
    fitting = timed(svc.fit, [svc_text(row) for row in rows], [str(row["folder"]) for row in rows])
    for name, seconds in {"LinearSVC fit": fitting, **figures}.items():
        print(f"{name:22} {seconds:8.3f} s {seconds / fitting:8.4f} of LinearSVC")
    learning = figures["import and learn"] + figures["learn three views"]
    return int(learning > fitting or figures["accept one, median"] > fitting / 100)


if __name__ == "__main__":
    raise SystemExit(main())

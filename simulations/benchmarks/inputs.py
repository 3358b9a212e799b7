"""Made-up catalogues, bookmarks and trails. Words, topics, hosts and documents all follow power laws."""

import json
from functools import cache

import numpy as np

VOCABULARY = 200_000
TOPIC_WORDS = 2000
TOPIC_SHARE = 0.25  # of a text's words; the rest come from the whole vocabulary


@cache
def spelled(number):
    syllables = []
    while number or len(syllables) < 2:
        number, syllable = divmod(number, 75)
        syllables.append("bcdfghklmnprtvz"[syllable // 5] + "aeiou"[syllable % 5])
    return "".join(syllables)


class Inputs:
    def __init__(self, topics, seed=None):
        self.random = np.random.default_rng(seed)
        self.topics = self.random.integers(1000, 100_000, (topics, TOPIC_WORDS))

    def zipf(self, among, count=None):
        """Numbers below `among`, each about as frequent as one over its rank."""
        return np.asarray((among + 1) ** self.random.random(count)).astype(int) - 1

    def words(self, topic, count):
        own, general = self.topics[topic, self.zipf(TOPIC_WORDS, count)], self.zipf(VOCABULARY, count)
        return list(map(spelled, np.where(self.random.random(count) < TOPIC_SHARE, own, general).tolist()))

    def topic_name(self, topic):
        return " ".join(map(spelled, self.topics[topic, :2].tolist()))

    def records(self, count, words=150, site="https://library.example"):
        """Neighbouring documents share a topic."""
        for number in range(count):
            text = self.words(topic := number * len(self.topics) // count, words)
            yield {
                "document": f"/items/{number}",
                "url": f"{site}/items/{number}",
                "title": " ".join(text[:6]),
                "text": " ".join(text[6:]),
                "subjects": [self.topic_name(topic)],
            }

    def folder(self, topic):
        return [f"Part {topic % 4}", self.topic_name(topic)]

    def links(self, count):
        """One folder a topic. Half of the links are spread evenly, and half make a few folders large."""
        for number in range(count):
            topic = number // 2 % len(self.topics) if number % 2 else int(self.zipf(len(self.topics)))
            text = self.words(topic, 24)
            yield {
                "folder": self.folder(topic),
                "url": f"https://{spelled(int(self.zipf(3000)))}.example/{text[0]}/{self.random.integers(1 << 40)}",
                "title": " ".join(text[:6]),
                "description": " ".join(text[6:]),
            }

    def trail(self, documents):
        """A reader mostly stays near where she began."""
        start = documents * self.random.random() ** 3
        steps = self.random.laplace(0, 6, self.random.geometric(0.25))
        return [f"/items/{number}" for number in (start + steps).astype(int) % documents]


def write_lines(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path

from random import Random


def along_links(readers=500):
    """Only the last document says what comes next, and only forwards."""
    random = Random(0)
    links = [random.sample(range(60), 3) for _ in range(60)]
    trails = [[random.randrange(60)] for _ in range(readers)]
    for trail in trails:
        for _ in range(4):
            trail.append(random.choice(links[trail[-1]]))
    return [list(map(str, trail)) for trail in trails]


def by_topic(readers, topics=4, size=8, length=4):
    """Each keeps to one of a few topics, in no order."""
    random = Random(0)
    return [[f"{reader % topics}-{n}" for n in random.sample(range(size), length)] for reader in range(readers)]

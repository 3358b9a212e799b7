"""The holographic memory beside user-based collaborative filtering, by vector size.

python simulations/benchmarks/holographic.py VISITS [SIZE...]
"""

import sys
import tempfile
import time

from p2pagent import Library
from p2pagent.evaluation import rivals
from p2pagent.evaluation.bench import lister_of
from p2pagent.library.tuning import bench_of

visits, sizes = sys.argv[1], [int(size) for size in sys.argv[2:]] or [256, 1024, 4096]
with tempfile.TemporaryDirectory() as home, Library(home, min_readers=1) as library:
    library.learn(visits)
    bench, settings, names = bench_of(library.agent), library.home.settings, library.agent.memory.holograms.names

    def report(method, make_listers):
        started = time.process_time()
        figures = bench.outcome(make_listers(), lambda question: question.is_reserved).figures(bench.listed.sum())
        cells = [f"{name} {each.value:.3f} ({each.low:.3f}-{each.high:.3f})" for name, each in figures.items()]
        print(f"{method:28}", *cells[1:3], f"{time.process_time() - started:.0f} s", sep="  ", flush=True)

    report("popularity", lambda: [rivals.by_popularity(fold.learned, bench.listed) for fold in bench.folds])
    report("user-based filtering", lambda: [rivals.by_like_readers(fold.learned, bench.listed) for fold in bench.folds])
    report("Hebbian, untuned", lambda: list(map(lister_of, bench.spreaders(settings))))
    for size in sizes:
        for subsets in (1, 2):
            chosen = settings.updated({"vector_size": size, "subset_size": subsets})
            report(
                f"holographic {size}, subsets {subsets}",
                lambda chosen=chosen: [
                    rivals.by_resonance(f.learned, bench.listed, names, chosen) for f in bench.folds
                ],
            )

"""Coverage-guided fuzzing: `python -m tests.guards.fuzz FOLDER [--seconds N] [TARGET...]`.

FOLDER keeps each target's corpus, and one input for each place at which something went wrong.
"""

import argparse
import hashlib
import os
import signal
import sys
import time
import traceback
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from random import Random

import atheris

from tests.guards.damage import TOKENS, damaged

with atheris.instrument_imports(include=["p2pagent", "plistlib"]):
    from tests.guards.targets import TARGETS


def fuzz(name, folder, seconds):
    target, corpus = TARGETS[name], folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = ("".join(f"\\x{byte:02x}" for byte in token) for token in TOKENS if len(token) < 64)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))

    def too_slow(*_):
        raise AssertionError("One input took ten CPU seconds.")

    signal.signal(signal.SIGPROF, too_slow)
    inputs, until = count(), time.process_time() + seconds

    def attempt(data):
        tried = next(inputs)
        if time.process_time() > until:
            print(f"{name}: {tried:,} inputs", flush=True)
            os._exit(0)
        signal.setitimer(signal.ITIMER_PROF, 10)
        try:
            target(data)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in polars is no Exception
            places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)[-2:]]
            file = folder / f"fault-{hashlib.sha256(repr([type(error), places]).encode()).hexdigest()[:8]}"
            if not file.exists():
                file.write_bytes(data)
                file.with_suffix(".txt").write_text(traceback.format_exc(), errors="replace")

    def mutated(data, longest, seed):
        return damaged(data, Random(seed))[:longest] if seed % 3 else atheris.Mutate(data, longest)

    options = [
        "-timeout=3600",
        "-report_slow_units=3600",
        "-max_len=16384",
        "-len_control=0",
        "-seed=1",
        f"-dict={folder}/words",
    ]
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stderr.fileno())
    atheris.Setup([name, *options, f"-artifact_prefix={folder}/fault-", str(corpus)], attempt, custom_mutator=mutated)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=int, default=30, help="of CPU time for each target")
    given, failed = parser.parse_intermixed_args(), False
    for name in given.targets or TARGETS:
        folder = given.folder / name.replace(" ", "-")
        # libFuzzer ends the process that it runs in.
        process = get_context("fork").Process(target=fuzz, args=(name, folder, given.seconds))
        process.start()
        process.join()
        if (faults := [file.name for file in folder.glob("fault-*") if not file.suffix]) or process.exitcode:
            print(f"  Failed; see {folder}:", *faults, flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

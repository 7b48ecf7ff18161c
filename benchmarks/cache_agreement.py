"""Shows that the records of ops change no report: each JSON must be, byte for byte, that of --no-cache.

python benchmarks/cache_agreement.py PATH... [--orders N] [--edits N] [--memory] [--seed N]

The graphs are run in shuffled orders on one growing cache, and with --edits, as random edits of themselves.
"""

from __future__ import annotations

import argparse
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from unittest import mock

from graph_edits import edited, random_edits

from ttnn_validate import Validator
from ttnn_validate.model.files import cache_folder
from ttnn_validate.reports.json_report import json_report
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.validation.inputs.sources import Source, find_sources


class Comparison:
    """Runs graphs with and without the cache, on a worker for each."""

    def __init__(self, cached: Validator, uncached: Validator, memory: bool) -> None:
        self.counts: Counter[str] = Counter()
        self._cached = cached
        self._uncached = uncached
        self._memory = memory
        self._expected: dict[Source, str] = {}

    def compare(self, source: Source) -> None:
        if source not in self._expected:
            report = self._uncached.validate(source, cache=False, memory=self._memory)
            self._expected[source] = json_report([report])
            self.counts[f"graphs that are '{report.verdict}'"] += 1
        # The cache of whole reports would answer before any op is looked up.
        shutil.rmtree(cache_folder() / "reports", ignore_errors=True)
        with mock.patch.object(Runtime, "submit", self._counting(Runtime.submit)):
            report = self._cached.validate(source, memory=self._memory)
        self.counts["comparisons"] += 1
        if json_report([report]) != self._expected[source]:
            self.counts["differences"] += 1
            sys.stdout.write(f"the report differs for {source.name}\n")

    def _counting(self, submit):
        def counting(*args, **keywords):
            outcome = submit(*args, **keywords)
            self.counts["replayed calls"] += outcome.replayed
            return outcome

        return counting


def runs(sources: Sequence[Source], chance: random.Random, *, orders: int, edits: int) -> Iterator[Source]:
    for _ in range(orders):
        yield from chance.sample(sources, len(sources))
    for number in range(edits):
        source = chance.choice(sources)
        yield Source(f"{source.name}, edit {number}", edited(source.read(), chance, random_edits(chance)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--orders", type=int, default=2)
    parser.add_argument("--edits", type=int, default=0)
    parser.add_argument("--memory", action="store_true", help="also compare the memory of every op")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sources = list(find_sources(args.paths))
    with tempfile.TemporaryDirectory() as folder, Validator() as cached, Validator() as uncached:
        os.environ["XDG_CACHE_HOME"] = folder
        comparison = Comparison(cached, uncached, args.memory)
        for source in runs(sources, random.Random(args.seed), orders=args.orders, edits=args.edits):
            comparison.compare(source)
    counts = {"differences": 0, **comparison.counts}
    sys.stdout.write("; ".join(f"{count:,} {what}" for what, count in counts.items()) + "\n")
    return 1 if counts["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())

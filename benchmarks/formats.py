#!/usr/bin/env python3
"""Chooses the weight formats of pretrained models, and prints bytes, PCC and time beside the uniform formats.

It needs the `pytorch` extra and transformers, and downloads the models from Hugging Face. All values are emulated.
On a busy machine, processor time is the steadier figure. It includes TT-NN's worker.
"""

import argparse
import os
import resource
import sys
import time
from collections import Counter

import transformers

from ttnn_validate.pytorch import choose_formats, describe

TEXT = """The harbour town woke early, because the boats came in before dawn and the fish had to be sold by eight.
Her grandfather had repaired clocks for forty years, and he still listened to a watch before he opened it.
Water expands when it freezes, which is why a forgotten bottle bursts in the freezer and why ice floats on a lake.
To sort a list in Python without changing it, call sorted(items), which returns a new list in ascending order.
The committee met on 14 March, and agreed to postpone the vote until the engineers had inspected the bridge.
Could you tell me which platform the night train to Vienna leaves from, and whether it has a dining car?
Prices rose by 3.2 percent last year, while wages grew more slowly, so most families had less to spend.
Fry the onions gently in butter, add the rice, and pour in hot stock a little at a time until it is tender."""
HOLDOUT = """A cold front will cross the mountains on Friday, bringing heavy snow above 1,200 metres and rain below.
The defender slipped in the last minute of the match, and the visitors scored their only goal of the season.
Bees tell each other where flowers are by dancing, and the angle of the dance gives the direction from the sun.
If the test still fails after you clear the cache, send us the log and the version of your compiler.
Nobody in the village remembered who had planted the oak, but every child had climbed it at least once.
The tenant shall pay the rent on the first day of each month, and keep the flat in good repair.
Why does the moon look larger near the horizon, when a photograph shows that its size has not changed?
She tuned the violin, nodded to the pianist, and began the slow movement more quietly than they had rehearsed."""


def sentences(tokenizer, text):
    """A batch with one sentence in each row."""
    return dict(tokenizer(text.splitlines(), padding=True, return_tensors="pt"))


def passage(tokenizer, text):
    """One sequence of 128 tokens, for which only the logits are returned."""
    return {**tokenizer(text, truncation=True, max_length=128, return_tensors="pt"), "use_cache": False}


MODELS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", transformers.AutoModel, sentences),
    "smollm2": ("HuggingFaceTB/SmolLM2-135M", transformers.AutoModelForCausalLM, passage),
}


def processor_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(key, args):
    name, kind, make_inputs = MODELS[key]
    model = kind.from_pretrained(name).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    holdout = make_inputs(tokenizer, HOLDOUT) if args.holdout else None

    elapsed = time.perf_counter()
    processor = processor_seconds()
    report = choose_formats(model, make_inputs(tokenizer, TEXT), holdout=holdout, pcc=args.pcc, cache=False)
    elapsed = time.perf_counter() - elapsed
    processor = processor_seconds() - processor

    choice = report.formats
    if args.verbose or not (choice and choice.chosen):
        sys.stdout.write(describe(report) + "\n")
    if not (choice and choice.chosen):
        return False
    counts = Counter(weight.format.value for weight in choice.weights)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    sys.stdout.write(f"{name}: {report.verdict}, {dict(counts)}, {choice.trials} trials\n")
    sys.stdout.write(f"  {elapsed:.0f} s elapsed, {processor:.0f} s of processor time, {peak:.1f} GiB at the peak\n")
    for run in filter(None, (*choice.uniform, choice.chosen, choice.holdout)):
        figures = f"{run.bytes:>12,} bytes  PCC {run.pcc:.5f}  relative RMS {run.rel_rms:.4f}"
        sys.stdout.write(f"  {run.name:8}{figures}  {'passes' if run.passed else 'fails'}\n")
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", choices=list(MODELS), help="by default, all")
    parser.add_argument("--pcc", type=float, default=0.99, help="the least correlation that passes")
    parser.add_argument("--holdout", action="store_true", help="check on a second text too")
    parser.add_argument("--verbose", action="store_true", help="print the whole report")
    args = parser.parse_args()
    sys.stdout.write(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}\n")
    results = [measure(key, args) for key in args.model or MODELS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

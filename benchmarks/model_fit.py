#!/usr/bin/env python3
"""Checks whether Llama 2 7B fits, from its config alone, and says what that costs. Needs torch and transformers.

The times run from the start of this process, so they include the imports. Memory and CPU time include the worker's.
"""

import argparse
import sys
import threading
import time

import psutil
import torch
import transformers

from ttnn_validate.pytorch import check, describe

SAMPLING_SECONDS = 0.2


class Meter(threading.Thread):
    """Samples this process and all that it starts."""

    def __init__(self):
        super().__init__(daemon=True)
        self.peak_rss = 0
        self.cpu_seconds = {}

    def run(self):
        while True:
            self.sample()
            time.sleep(SAMPLING_SECONDS)

    def sample(self):
        this = psutil.Process()
        rss = 0
        for process in (this, *this.children(recursive=True)):
            try:
                rss += process.memory_info().rss
                times = process.cpu_times()
            except psutil.NoSuchProcess:
                continue
            self.cpu_seconds[process.pid] = times.user + times.system
        self.peak_rss = max(self.peak_rss, rss)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=4096)
    parser.add_argument("--layers", type=int, default=32)
    parser.add_argument("--weight-format", default="bf16")
    parser.add_argument("--board", default="n150")
    args = parser.parse_args()
    meter = Meter()
    meter.start()

    # The defaults of this config are those of the 7B model.
    config = transformers.LlamaConfig(num_hidden_layers=args.layers, max_position_embeddings=args.tokens)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        tokens = torch.zeros(1, args.tokens, dtype=torch.long)
    report = check(model, tokens, board=args.board, weight_format=args.weight_format, cache=False)

    meter.sample()
    seconds = time.time() - psutil.Process().create_time()
    cost = f"{seconds:.0f} s, {sum(meter.cpu_seconds.values()):.0f} s of CPU, peak RSS {meter.peak_rss / 1e9:.2f} GB"
    sys.stdout.write(f"{describe(report)}\n{model.num_parameters():,} weights, {args.tokens:,} tokens: {cost}\n")


if __name__ == "__main__":
    main()

"""Checks a small classifier, and exits with 0 if it passes. Try it with `--weight-format bfp4`."""

import argparse
import sys

import torch
from torch import nn

from ttnn_validate.pytorch import check, describe


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 32, 3, padding=1)
        self.mix = nn.Linear(32, 64)
        self.head = nn.Linear(64, 10)

    def forward(self, images):
        features = self.stem(images).relu().flatten(2).transpose(1, 2)
        return self.head(nn.functional.gelu(self.mix(features)).mean(1))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--weight-format", choices=("bf16", "bfp8", "bfp4"), default="bf16")
parser.add_argument("--accuracy-script", metavar="FILE.py", help="write a standalone script, and its data beside it")
arguments = parser.parse_args()

torch.manual_seed(0)
report = check(Classifier().eval(), torch.randn(2, 3, 16, 16), **vars(arguments))
sys.stdout.write(describe(report) + "\n")
sys.exit(0 if report.verdict == "pass" else 1)

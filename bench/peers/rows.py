#!/usr/bin/env python3
"""Times PyTorch on the cases of ../src/rows.rs, and prints `case,torch,n,microseconds`: rows.py [N,...]"""
import statistics
import sys
import time

import torch

WIDTHS = [64, 1000, 8000, 128_000]
SIZES = [6_400_000, 8_192_000]
CALLS = 31

JOBS = {
    "cumsum": lambda matrix: torch.cumsum(matrix, dim=1),
    "sort": lambda matrix: torch.sort(matrix, dim=1),
    "top 1": lambda matrix: torch.topk(matrix, 1, dim=1),
    "top 8": lambda matrix: torch.topk(matrix, 8, dim=1),
    "top 50": lambda matrix: torch.topk(matrix, 50, dim=1),
}


def median_microseconds(call):
    samples = []
    for _ in range(CALLS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        samples.append(time.perf_counter() - start)
    return 1e6 * statistics.median(samples)


for n in map(int, sys.argv[1].split(",")) if sys.argv[1:] else SIZES:
    for width in WIDTHS:
        if n % width:
            sys.exit(f"rows.py: {n} items do not fill rows of {width}")
        matrix = torch.randn(n // width, width, device="cuda")
        for name, job in JOBS.items():
            print(f"{name} rows of {width},torch,{n},{median_microseconds(lambda: job(matrix)):.1f}")

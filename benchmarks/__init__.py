"""Benchmarks. Comparisons are on one core."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

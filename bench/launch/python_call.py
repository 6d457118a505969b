"""Prints the least seconds for a batch of calls to the empty kernel. usage: python_call.py DEVICE CALLS"""

import sys
import timeit
from pathlib import Path

import tombac

library = tombac.compile(Path(__file__).with_name("kernels.metal"), device=sys.argv[1])
print(min(timeit.repeat("library.empty(threads=1)", globals=globals(), number=int(sys.argv[2]), repeat=100)))

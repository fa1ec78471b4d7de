"""Python runs this first in every process that has this folder on its path. See the fixture `quick_starts`.

It repeats `sparring.infra.garbage` for programs that are not Sparring's, some of which cannot import that.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)

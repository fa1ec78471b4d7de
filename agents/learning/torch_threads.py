"""Holding each of Sparring's threads to the number of threads that torch was set to."""

import sys


def settle_torch_threads() -> None:
    """Apply torch's setting to the calling thread, if torch is in use.

    Torch itself does so only at a thread's first large operation. Until then that thread multiplies matrices on all
    cores, which rounds differently, so a result would depend on what the thread had done before.
    """
    torch = sys.modules.get("torch")
    if torch:
        torch.get_num_threads()  # asking applies it, once in each thread

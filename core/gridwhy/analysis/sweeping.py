"""An analysis's views refer to each other, so its record stays in memory until Python collects garbage.

Python does that by the count of objects, however large they are, and would let hundreds of records pile up.
"""

import gc

from gridwhy.limits import MEGABYTE

MOST_UNSWEPT = 50 * MEGABYTE
_unswept = 0


def make_way_for(size: int) -> None:
    """Call before a record of so many bytes is analysed."""
    global _unswept
    if _unswept > MOST_UNSWEPT:
        gc.collect()
        _unswept = 0
    _unswept += size

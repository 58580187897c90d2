"""The code counts on pandas 3's `str` type and copy-on-write, which are options in pandas 2.3."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from carpyncho_like.support import pandas_options

# For the environment of our own processes, before pandas is imported.
PANDAS_3_MODES = {"PANDAS_FUTURE_INFER_STRING": "1", "PANDAS_COPY_ON_WRITE": "1"}

# pandas 2.3 announces a change that our modules are already written for.
warnings.filterwarnings(
    "ignore", r"The behavior of \w+ concatenation with empty", FutureWarning, "carpyncho_like"
)

# The options are global, so the last thread to leave is the one that puts them back.
_lock = threading.Lock()
_open_blocks = 0
_options = ExitStack()


@contextmanager
def pandas_3_modes() -> Iterator[None]:
    """Set the options for a block, in a process that is not ours. Works as a decorator too."""
    global _open_blocks
    with _lock:
        if _open_blocks == 0:
            pandas_options.enter_pandas_3_modes(_options)
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if _open_blocks == 0:
                _options.close()

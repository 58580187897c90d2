"""Every figure in the docs comes from here: `make bench`, or `make bench ONLY=features`."""

from carpyncho_like.engine.pools import use_one_thread

use_one_thread()

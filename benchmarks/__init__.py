"""Every figure in the docs comes from here: `make bench`, or `make bench ONLY=features`."""

import os

from carpyncho_like.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

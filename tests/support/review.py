"""A review server in a thread of the test's own process."""

import shutil
from contextlib import contextmanager

from carpyncho_like.web.review import ReviewServer
from tests.support.commands import Survey
from tests.support.servers import serving


@contextmanager
def server_of(survey, reviewer="a reviewer", port=0):
    """Yields the page's address."""
    server = ReviewServer(survey.workspace, [], reviewer, port)
    with serving(server):
        yield server.url


def at(url, route):
    """The address of a route, with the page's token."""
    return url.replace("/?", f"{route}?")


def copy_of(survey, folder):
    copy = Survey(folder)
    shutil.copytree(survey.root, folder, dirs_exist_ok=True)
    return copy

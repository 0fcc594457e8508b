import threading
import time
from contextlib import contextmanager

import pytest

from stripescan.workflows.studio.starter import Starter


def _until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


@pytest.fixture(scope="session")
def until():
    """Waits for a function to give something true, and returns that."""
    return _until


@pytest.fixture(scope="package")
def starter(tmp_path_factory):
    """A small starter model, trained as the studio does it, in a cache of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("kept")))
        trained = threading.Event()
        made = Starter(trained.set, (336,))
        try:
            assert made.models is None
            assert trained.wait(600)
            assert not made.fault
            yield made
        finally:
            made.close()


@pytest.fixture
def running(starter):
    """Serves a page, and runs it in a thread."""

    @contextmanager
    def run(page):
        with page:
            thread = threading.Thread(target=page.run, daemon=True)
            thread.start()
            try:
                yield page
            finally:
                page.stop()
                thread.join(120)
            assert not thread.is_alive()

    return run

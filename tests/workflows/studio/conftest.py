import threading
import time
from contextlib import closing, contextmanager
from functools import partial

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


def _train_starter(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        trained = threading.Event()
        with closing(Starter(trained.set, (336,))) as made:
            assert made.models is None
            assert trained.wait(600)
            assert made.models and not made.fault


@pytest.fixture
def starter(made_once, monkeypatch):
    """A small starter model, trained as the studio does it, in a cache that pages will find."""
    monkeypatch.setenv("XDG_DATA_HOME", str(made_once("starter", _train_starter)))
    with closing(Starter(lambda: None, ())) as cached:
        yield cached


@pytest.fixture
def running(monkeypatch, tmp_path_factory, request):
    """Serves a page, and runs it in a thread. It has a model only if the test has `starter`."""
    monkeypatch.setattr("stripescan.workflows.studio.page.Starter", partial(Starter, sizes=()))
    if "starter" not in request.fixturenames:
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("kept")))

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

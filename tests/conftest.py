from collections import Counter
from uuid import uuid4

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def state_folders(tmp_path_factory):
    """Keeps the fixtures that outlive a test out of the user's own state, too."""
    folder = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEATLOOP_STATE", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def state_folder(state_folders, monkeypatch):
    """What one test's drive remembers must not reach the next."""
    folder = state_folders / uuid4().hex
    monkeypatch.setenv("SEATLOOP_STATE", str(folder))
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = Counter()
    for item in items:
        if marker := item.get_closest_marker("sampled"):
            if seen[item.function] % marker.kwargs["every"]:
                item.add_marker(marker.kwargs.get("others", "slow"))
            seen[item.function] += 1

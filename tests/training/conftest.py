import pytest


@pytest.fixture(scope="module")
def brief_monitoring():
    """Measuring would take longer than these tests' training does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ninetynine_training.runs.monitoring._GAMES", 96)
        patch.setattr("ninetynine_training.runs.monitoring._FINAL_MULTIPLE", 2)
        yield


@pytest.fixture(scope="module")
def no_curves():
    """So would drawing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ninetynine_training.runs.run.save_curve", lambda *_: None)
        yield

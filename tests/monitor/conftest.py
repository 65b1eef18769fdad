import pytest

from worker import Classifier
from worker.monitor.monitor import Monitor
from worker.monitor.settings import MonitorSettings


@pytest.fixture(scope="session")
def classifier():
    return Classifier.load()


@pytest.fixture
def monitor():
    with Monitor(MonitorSettings(metrics_port=0)) as monitor:
        yield monitor

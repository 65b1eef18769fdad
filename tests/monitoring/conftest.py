import pytest

from motamot import Classifier
from motamot.monitoring.monitor import Monitor
from motamot.monitoring.settings import MonitorSettings


@pytest.fixture(scope="session")
def classifier():
    return Classifier.load()


@pytest.fixture
def monitor():
    with Monitor(MonitorSettings(metrics_port=0)) as monitor:
        yield monitor

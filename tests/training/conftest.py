import pytest

from motamot_training.data.dataset import Dataset
from motamot_training.fit.plan import Plan, train
from tests.training.corpora import TINY, posts


@pytest.fixture(scope="session")
def checkpoint():
    return train(Plan(dataset=Dataset(train=posts(200)), recipe=TINY))

import pytest

from tests.training.corpora import TINY, posts
from training.course import Course
from training.fit import Plan, train


@pytest.fixture(scope="session")
def checkpoint():
    return train(Plan(courses=[Course(train=posts(200))], recipe=TINY))

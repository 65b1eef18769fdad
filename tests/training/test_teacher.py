from functools import partial

import numpy as np
import pytest
import torch

from motamot_training.data.examples import Example, Target
from motamot_training.distil import teacher_training
from motamot_training.distil.quantise import QuantisedLinear
from motamot_training.distil.teacher import Teacher, TeacherShape
from motamot_training.distil.teacher_training import Pass, fine_tune
from motamot_training.progress import Progress
from tests.training.teachers import tiny_bert

LABELS = ("negative", "positive")
EXAMPLES = [
    Example("so bad", "negative", -2, True),
    Example("so good", "positive", 2, False),
    Example("bad", "negative", -1, True),
    Example("good", "positive", 1, False),
    Example("good bad", targets=(Target(0, 4, "positive"), Target(5, 8, "negative"))),
]


def test_an_integer_layer_is_close_to_its_original_both_ways_despite_a_few_huge_channels():
    torch.manual_seed(0)
    layer, (sample, values) = torch.nn.Linear(64, 32), torch.randn(2, 160, 64)
    for each in (sample, values):
        each[:, :2] = each[:, :2] * 5 + 300
    centre = sample.mean(0)
    rounded = QuantisedLinear(
        layer, centre, (sample - centre).abs().amax(0), rank=0, gradients=True
    )
    values.requires_grad_()
    exact, near, pull = layer(values), rounded(values), torch.randn(160, 32) * 1e-6
    assert 0 < (near - exact).std() < 0.03 * (exact - exact.mean(0)).std()
    (wanted,), (got,) = (torch.autograd.grad(each, values, pull) for each in (exact, near))
    assert 0 < (got - wanted).std() < 0.03 * wanted.std()


@pytest.fixture
def untrained(tmp_path):
    torch.manual_seed(0)
    tiny_bert(tmp_path / "bert", ["so", "bad", "good"], layers=2)
    sample, tasks = [example.text for example in EXAMPLES], ("rating", "complaint", "toward")
    base = str(tmp_path / "bert")
    return partial(Teacher.untrained, base, LABELS, tasks, sample, corpora=2, shape=TeacherShape())


def test_a_saved_teacher_knows_its_own_labels_and_not_another_corpus_s(untrained, tmp_path):
    contrary = [Example("bad", "positive", corpus=1), Example("good", "negative", corpus=1)]
    one = Pass([*EXAMPLES, *contrary * 3] * 100, 0.02, 0.0)
    teacher = Teacher.load(fine_tune(untrained, [lambda: one], tmp_path / "work", Progress()))
    *logits, rating, complaint = teacher.read(["good", "bad", "so good", "so bad"]).T
    assert np.argmax(logits, axis=0).tolist() == [1, 0, 1, 0]
    assert rating.argsort().tolist() == [3, 1, 0, 2]
    assert (complaint > 0).tolist() == [False, True, False, True]


def test_an_interrupted_pass_resumes_and_ends_as_an_unbroken_one(untrained, tmp_path, monkeypatch):
    class Interrupted(Progress):
        def __init__(self, at):
            self.at, self.steps = at, []

        def task(self, name):
            return self.step

        def step(self, done, total):
            self.steps.append(done)
            if len(self.steps) == self.at:
                raise KeyboardInterrupt

    monkeypatch.setattr(teacher_training, "SECONDS_BETWEEN_SAVES", 0)
    passes = [partial(Pass, EXAMPLES * 16, *rates) for rates in ((0.02, 0.01), (0.01, 0.0))]
    whole = fine_tune(untrained, passes, tmp_path / "whole", Progress())
    with pytest.raises(KeyboardInterrupt):
        fine_tune(untrained, passes, tmp_path / "broken", Interrupted(at=8))
    resumed = fine_tune(untrained, passes, tmp_path / "broken", rest := Interrupted(at=None))
    assert rest.steps == [3, 4, 5]
    assert resumed.read_bytes() == whole.read_bytes()

import numpy as np
import torch

from motamot_training.distil.quantise import quantise
from motamot_training.distil.transformer import Transformer
from tests.training.teachers import tiny_bert


def test_an_integer_layer_is_close_to_its_original_despite_a_few_huge_channels():
    torch.manual_seed(0)
    layer, (sample, values) = torch.nn.Linear(64, 32), torch.randn(2, 8, 20, 64)
    for each in (sample, values):
        each[..., :2] = each[..., :2] * 5 + 300
    with torch.no_grad():
        exact = layer(values)
        quantise([layer], lambda: layer(sample))
        error = (layer(values) - exact).std()
    assert 0 < error < 0.03 * (exact - exact.mean((0, 1))).std()


def test_a_fine_tuned_transformer_still_knows_its_labels_once_saved_and_loaded(tmp_path):
    torch.manual_seed(0)
    tiny_bert(tmp_path, ["so", "bad", "good"], layers=4)
    texts, numbers = ["so bad", "so good", "bad", "good"] * 6, np.array([0, 1] * 12)
    learner = Transformer(str(tmp_path), 2, texts)
    learner.fit(texts, numbers, np.full(len(texts), 40), seed=0, report=lambda *_: None)
    learner.save(tmp_path / "weights")
    reader = Transformer(str(tmp_path), 2, texts)
    reader.load(tmp_path / "weights")
    assert reader.logits(["good good", "bad", "so good"]).argmax(1).tolist() == [1, 0, 1]

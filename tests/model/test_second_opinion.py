import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from tokenizers import Tokenizer

from motamot import Classifier
from motamot.errors import BundleError, MotamotError, SettingsError
from motamot.model.bundle import DEFAULT_BUNDLE, EMBEDDINGS, MANIFEST, SUBWORDS
from motamot.model.cascade import Opinions, blended, softmax, unsure
from motamot.model.manifest import Bands, Blend
from motamot.model.predictions import LABELS, NO_TEXT
from motamot.model.readings import Readings
from motamot.model.transformer import runner
from motamot.model.transformer.build import add_second_opinion
from motamot.model.transformer.sources import Adapted, Finished, label_named
from motamot.model.transformer.subwords import SubwordTokeniser, subwords_of
from motamot.model.transformer.vocabulary import pruned
from tests.bundles import edit_manifest
from tests.model import tiny

WORDS = [*tiny.WORDS, "zzxq", "😡", "\0", "<s>", "\ud83d", "@example", "https://example.org"]
POSTS = st.lists(st.sampled_from(WORDS), max_size=40).map(" ".join)
_RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(_RANDOM.choice(tiny.WORDS[:-2], size)) for size in (*range(1, 30), 200)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return tiny.tiny_bundle(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def classifier(built):
    return Classifier.load(built, cache=False)


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture
def runs(monkeypatch):
    """The subwords of every post that goes through the layers."""
    seen, run = [], runner.Transformer._run
    monkeypatch.setattr(
        runner.Transformer, "_run", lambda self, posts: seen.extend(posts) or run(self, posts)
    )
    return seen


def edit_opinion(folder, **changes):
    opinion = json.loads((folder / MANIFEST).read_bytes())["second_opinion"]
    edit_manifest(folder, second_opinion=opinion | changes)


def table(opinions):
    return np.column_stack(opinions)


def assert_close(ours, theirs):
    """Within the bytes' rounding, which is small beside what tells posts apart."""
    assert np.abs(ours - theirs).mean() < 0.1 * theirs.std(axis=0).mean()


# What it computes


def test_it_gives_what_the_teacher_gives_in_torch(built, classifier):
    import torch

    from motamot_training.distil.teacher import Teacher

    teacher = Teacher.load(built.parent / "adapters.safetensors")
    teacher.tokeniser = SubwordTokeniser(tiny.tokeniser())
    assert_close(table(classifier.transformer.read(TEXTS)), teacher.read(TEXTS))

    texts, expected = TEXTS[2:-1], []
    spans = [(post, text.rindex(" ") + 1, len(text)) for post, text in enumerate(texts)]
    for text, encoding, span in zip(texts, teacher.tokeniser.encode(texts), spans, strict=True):
        with torch.no_grad():
            (vectors,), (mean,) = teacher([encoding.ids])
            mention = vectors[subwords_of(text, encoding, *span[1:])].mean(0)
            expected.append(teacher.toward(torch.cat([mention, mean])).softmax(0).numpy())
    assert_close(classifier.toward(texts, spans), np.array(expected))


def save_classifier(folder, kind, labels=LABELS, **changes):
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification

    shape = {"hidden_size": 32, "num_attention_heads": 4, "num_hidden_layers": 2}
    shape |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 48}
    configuration = AutoConfig.for_model(
        kind,
        vocab_size=tiny.tokeniser().get_vocab_size(),
        id2label=dict(enumerate(labels)),
        **shape | changes,
    )
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(configuration).eval()
    for name, value in model.requires_grad_(False).named_parameters():
        value.normal_("norm.weight" in name.lower(), 0.15)
    model.save_pretrained(folder)
    tiny.tokeniser().save(str(folder / "tokenizer.json"))
    return model


def logits_in_torch(model):
    import torch

    encodings = SubwordTokeniser(tiny.tokeniser()).encode(TEXTS)
    return np.array([model(torch.tensor([one.ids])).logits[0].float().numpy() for one in encodings])


def with_finished(folder, **options):
    source = Finished(folder, sample=TEXTS[::3], **options)
    return add_second_opinion(DEFAULT_BUNDLE, source, tiny.settings(), folder / "bundle")


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("bert", {"hidden_act": "gelu_new"}),
        ("roberta", {"hidden_act": "relu"}),
        ("xlm-roberta", {}),
        ("camembert", {}),
        ("electra", {"embedding_size": 24}),
        ("distilbert", {}),
    ],
)
def test_a_finished_classifier_gives_what_it_gives_in_transformers(tmp_path, kind, changes):
    model = save_classifier(tmp_path, kind, ["POSITIVE", "Negative", "neu"], **changes)
    classifier = with_finished(tmp_path)
    opinions = classifier.transformer.read(TEXTS)
    assert_close(opinions.logits, logits_in_torch(model)[:, [1, 2, 0]])
    assert (opinions.rating, opinions.complaint) == (None, None)
    assert classifier.toward(TEXTS, [(0, 0, 2)]) is None


def test_stars_add_up_to_labels_and_weights_may_be_in_half_precision(tmp_path):
    import torch

    names = ["1 star", "2 stars", "3 stars", "4 stars", "5 stars"]
    model = save_classifier(tmp_path, "bert", names)
    stars = softmax(logits_in_torch(model))
    model.to(torch.bfloat16).save_pretrained(tmp_path)
    ours = softmax(with_finished(tmp_path).transformer.read(TEXTS).logits)
    np.testing.assert_allclose(ours, np.add.reduceat(stars, [0, 2, 3], axis=1), atol=0.01)


def test_a_classifier_with_two_labels_leaves_neutral_to_the_cnn(tmp_path):
    save_classifier(tmp_path, "distilbert", ["LABEL_0", "LABEL_1"])
    with pytest.raises(MotamotError, match=r"cannot tell what the labels .* LABEL_0, LABEL_1"):
        Finished(tmp_path)
    classifier = with_finished(tmp_path, labels={"LABEL_0": "negative", "LABEL_1": "positive"})
    first, both = classifier.read_first(TEXTS), classifier.read(TEXTS)
    np.testing.assert_allclose(both.probabilities[:, 1], first.probabilities[:, 1], atol=1e-9)
    assert np.abs(both.probabilities - first.probabilities).max() > 0.1


@pytest.mark.parametrize("files", ["vocab.txt", "vocab.json"])
def test_a_tokeniser_may_be_in_the_older_files(tmp_path, files):
    save_classifier(tmp_path, "bert")
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(MotamotError, match=r"has no tokenizer\.json"):
        with_finished(tmp_path)
    if files == "vocab.txt":
        (tmp_path / files).write_text("[UNK]\n[CLS]\n[SEP]\ngo\n##od\n")
    else:
        pieces = ["<unk>", "<s>", "</s>", "Go", "od", "G", "o", "d"]
        (tmp_path / files).write_text(json.dumps({p: id_ for id_, p in enumerate(pieces)}))
        (tmp_path / "merges.txt").write_text("#version: 0.2\nG o\no d\n")
    (sample,) = with_finished(tmp_path).transformer.samples(["Good"])
    assert sample.subwords == (1, 3, 4, 2)


@pytest.mark.parametrize("name", ["joy", "LABEL_2", "not positive", "entailment", "10 stars"])
def test_no_label_is_guessed_at(name):
    assert label_named(name) is None


def test_no_two_products_can_overflow_sixteen_bits(built):
    stored = onnx.load(built / "transformer-01.onnx").graph.initializer
    weights = [onnx.numpy_helper.to_array(t) for t in stored if t.data_type == t.INT8]
    assert len(weights) == 4
    assert all(2 * 255 * np.abs(each.astype(int)).max() < 2**15 for each in weights)


def test_pruning_changes_only_words_in_scripts_that_the_bundle_does_not_read():
    whole = tiny.tokeniser()
    content, old_ids = pruned(whole.to_str().encode(), ("LATIN", "BENGALI"))
    smaller = Tokenizer.from_buffer(content)
    assert smaller.get_vocab_size() == whole.get_vocab_size() - 2
    for text in [*TEXTS, "good <mask> 😡 </s>"]:
        assert old_ids[smaller.encode(text).ids].tolist() == whole.encode(text).ids
    assert smaller.encode("но").tokens == ["<s>", "▁", "н", "о", "</s>"]


# Alone and in any batch


@examples(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(POSTS, min_size=1, max_size=14))
def test_a_post_gets_the_very_same_numbers_alone_and_in_any_batch(classifier, texts):
    read = classifier.transformer.read
    assert np.array_equal(table(read(texts)), np.vstack([table(read([text])) for text in texts]))
    assert classifier.classify(texts) == [classifier.classify([text])[0] for text in texts]


def test_threads_and_the_cache_change_no_result(built, classifier, monkeypatch):
    monkeypatch.setattr(runner, "CACHED_POSTS", 7)
    shared, expected = Classifier.load(built, threads=2), table(classifier.transformer.read(TEXTS))
    orders = [np.random.default_rng(seed).integers(len(TEXTS), size=20) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(shared.transformer.read, [[TEXTS[i] for i in each] for each in orders])
    for order, result in zip(orders, results, strict=True):
        assert np.array_equal(table(result), expected[order])
    assert len(shared.transformer._cache) == 7


def test_retweets_are_read_once_unless_the_cache_is_off(built, runs, monkeypatch):
    retweets = [f"RT @account{number}: the soup was good" for number in range(3)]

    def posts_read(**options):
        classifier = Classifier.load(built, **options)
        runs.clear()
        classifier.classify(retweets)
        classifier.classify(retweets)
        return len(runs)

    assert (posts_read(), posts_read(cache=False)) == (1, 6)
    monkeypatch.setenv("MOTAMOT_NO_CACHE", "1")
    assert posts_read() == 6


def test_a_larger_transformer_takes_smaller_batches(copy, monkeypatch):
    monkeypatch.setattr(runner.os, "cpu_count", lambda: 2)
    edit_opinion(copy, weights=264_000_000)
    limits = [Classifier.load(copy, threads=threads).batch_limit for threads in (1, 2, 64)]
    assert limits == [9, 18, 18]
    assert Classifier.load().batch_limit is None
    with pytest.raises(SettingsError, match="threads is 0"):
        Classifier.load(copy, threads=0)


# The cascade


def test_only_posts_that_the_cnn_is_unsure_of_are_asked_about(copy, runs):
    texts, plain = [*TEXTS, "", "आज मौसम बहुत अच्छा है"], Classifier.load()
    first = plain.predict(texts)
    threshold = float(np.nanmedian(first.confidence)) + 0.0005
    edit_opinion(copy, blend={"threshold": threshold})
    classifier = Classifier.load(copy, cache=False)
    runs.clear()
    same = np.array(classifier.classify(texts)) == np.array(first.rows())
    asked = first.confidence < threshold
    assert len(runs) == asked.sum() > 0
    assert same[~asked].all()
    assert same[asked].mean() < 0.2
    assert (first.grade[-2:] >= NO_TEXT).all()


def readings(*probabilities, complaint=0.0):
    count = len(probabilities)
    yes, complaints = np.ones(count, bool), np.zeros(count) + complaint
    return Readings(np.array(probabilities), np.ones(count), complaints, yes, ~yes, 0, 0)


def test_a_doubtful_complaint_is_asked_about_too():
    sure = readings(*[[0.9, 0.05, 0.05]] * 4, complaint=[-np.inf, -0.9, 0.9, 1.0])
    assert unsure(sure, Blend(complaint_margin=1)).tolist() == [False, True, True, False]


def test_each_setting_of_the_blend_does_what_it_says():
    first = readings([0.5, 0.25, 0.25], [0.5, 0.25, 0.25], complaint=2.0)
    opinions = Opinions(np.log([[1.0, 2.0, 3.0]]), np.array([-5.0]), np.array([-3.0]))
    blend = Blend(
        cnn_scale=1,
        transformer_scale=2,
        offsets={"neutral": np.log(5)},
        complaint_cnn_scale=0.5,
        complaint_transformer_scale=2,
        complaint_offset=0.25,
        rating_share=0.25,
    )
    both = blended(first, opinions, np.array([1]), LABELS, Bands(1, 2), blend)
    np.testing.assert_allclose(both.probabilities, [[0.5, 0.25, 0.25], [2 / 31, 20 / 31, 9 / 31]])
    assert (both.score.tolist(), both.complaint.tolist()) == ([1, 0], [2, -4.75])
    assert first.score.tolist() == [1, 1]

    never = first._replace(complaint=np.full(2, -np.inf))
    both = blended(never, opinions, np.array([1]), LABELS, Bands(1, 2), blend)
    assert np.isneginf(both.complaint).all()


def test_tasks_that_the_adapters_never_learnt_are_not_used(tmp_path, runs):
    blend = Blend(threshold=1.1, rating_share=1, complaint_offset=99)
    classifier = Classifier.load(tiny.tiny_bundle(tmp_path, blend=blend, tasks=()))
    first, both = classifier.read_first(TEXTS), classifier.read(TEXTS)
    assert np.array_equal(first.score, both.score)
    assert np.array_equal(first.complaint, both.complaint)
    assert classifier.toward(TEXTS, [(0, 0, 2)]) is None

    edit_opinion(tmp_path / "bundle", blend={"threshold": 0, "complaint_margin": 999})
    classifier = Classifier.load(tmp_path / "bundle")
    runs.clear()
    classifier.classify(TEXTS)
    assert runs == []


@pytest.mark.parametrize("filler", ["the soup was good ", "https://example.org/a "])
def test_mentions_far_into_a_long_post_are_read_with_bounded_work(classifier, runs, filler):
    text = (filler * 100 + "bkash good nagad awful ") * 10
    spans = [(1, at, at + 5) for at in range(len(text)) if text.startswith(("bkash", "nagad"), at)]
    found = classifier.toward(["unread", text], spans)
    assert len(runs) <= 3
    assert not np.allclose(found[0], found[1])
    np.testing.assert_allclose(found.sum(axis=1), np.ones(20))
    assert np.array_equal(classifier.toward(["", text], spans[::-1]), found[::-1])
    assert classifier.toward([text], []).shape == (0, 3)


# Its bundle


@pytest.mark.parametrize("name", [SUBWORDS, EMBEDDINGS, "transformer-02.onnx"])
def test_a_damaged_file_is_refused_even_while_a_sound_copy_serves(classifier, copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(BundleError, match=f"damaged: {name}"):
        Classifier.load(copy)
    (copy / name).unlink()
    with pytest.raises(BundleError, match=f"cannot read {name}"):
        Classifier.load(copy)


def test_a_loaded_model_outlives_its_files_and_shares_what_a_new_one_keeps(tmp_path, classifier):
    folder = tiny.tiny_bundle(tmp_path, seed=2)
    other = Classifier.load(folder, cache=False)
    before = other.classify(TEXTS)
    for file in folder.iterdir():
        file.write_bytes(b"")
    assert other.classify(TEXTS) == before != classifier.classify(TEXTS)
    ours, theirs = classifier.transformer, other.transformer
    assert (ours._tokeniser, ours._embeddings) == (theirs._tokeniser, theirs._embeddings)
    same = [a is b for a, b in zip(ours._sessions, theirs._sessions, strict=True)]
    assert same == [True, True, False, False]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"outputs": [9] * 5}, "sample 1 had"), ({"subwords": [0, 2]}, "into other subwords")],
)
def test_sample_results_cover_the_transformer(copy, classifier, change, complaint):
    first, *rest = json.loads((copy / MANIFEST).read_bytes())["second_opinion"]["samples"]
    edit_opinion(copy, samples=[first | change, *rest])
    with pytest.raises(BundleError, match=complaint):
        Classifier.load(copy)


def test_the_version_follows_the_sources_and_not_the_machine(built, classifier, copy, tmp_path):
    samples = json.loads((copy / MANIFEST).read_bytes())["second_opinion"]["samples"]
    rounded = [one | {"outputs": [value + 0.1 for value in one["outputs"]]} for one in samples]
    edit_opinion(copy, samples=rounded)
    assert Classifier.load(copy).version == classifier.version

    def version(adapters, blend=tiny.ALWAYS):
        source = Adapted(shutil.copytree(built.parent / "base", base, dirs_exist_ok=True), adapters)
        return add_second_opinion(DEFAULT_BUNDLE, source, tiny.settings(blend), copy).version

    base, same = tmp_path / "moved", built.parent / "adapters.safetensors"
    others = tiny.write_adapters(tmp_path / "others", built.parent / "base", seed=2)
    assert version(same) == classifier.version
    assert len({classifier.version, version(others), version(same, Blend())}) == 3


def test_without_the_extra_the_error_says_what_to_install(built, monkeypatch):
    monkeypatch.delitem(sys.modules, runner.__name__)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(BundleError, match=r"needs tokenizers.*pip install -e '.\[accurate\]'"):
        Classifier.load(built)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"model_type": "gpt2"}, "of type 'gpt2'.*one of: bert, roberta"),
        ({"position_embedding_type": "relative_key"}, "must have absolute"),
        ({"hidden_act": "silu"}, "has hidden_act 'silu'"),
        ({"num_attention_heads": None}, "is not a model's configuration"),
        ({"num_hidden_layers": 1}, "do not fit the model"),
        ({"pad_token_id": 50}, "reads 49 subwords"),
    ],
)
def test_a_model_that_cannot_be_served_is_refused_with_the_cause(
    built, tmp_path, change, complaint
):
    base = shutil.copytree(built.parent / "base", tmp_path / "base")
    stated = json.loads((base / "config.json").read_text())
    (base / "config.json").write_text(json.dumps(stated | change))
    with pytest.raises(MotamotError, match=complaint):
        source = Adapted(base, built.parent / "adapters.safetensors")
        add_second_opinion(DEFAULT_BUNDLE, source, tiny.settings(), tmp_path / "out")
    assert [entry.name for entry in tmp_path.iterdir()] == ["base"]


def test_the_wrong_files_are_named_as_such(built, tmp_path):
    base = shutil.copytree(built.parent / "base", tmp_path / "base")
    with pytest.raises(MotamotError, match="is not a classifier"):
        Finished(base)
    with pytest.raises(MotamotError, match="holds no adapters"):
        Adapted(base, base / "model.safetensors")
    (base / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(MotamotError, match="cannot read the weights"):
        Finished(base)
    (base / "model.safetensors").unlink()
    with pytest.raises(MotamotError, match="save_pretrained"):
        Finished(base)

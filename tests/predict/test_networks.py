import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from hypothesis import given, settings
from hypothesis import strategies as st

from milviz import BPMIP, MILGCC, AttentionMIL, Bags, InputError, make_digit_slides, summarise_bags
from milviz.predict.networks import base
from milviz.predict.networks.gcc import join_nodes
from milviz.prepare.super_instances import super_instances
from tests.helpers.bags import planted

NETWORKS = [
    pytest.param(lambda **chosen: BPMIP(0, **chosen), id="BPMIP(0)"),
    pytest.param(lambda **chosen: BPMIP(6, **chosen), id="BPMIP(6)"),
    pytest.param(lambda **chosen: AttentionMIL(6, **chosen), id="AttentionMIL"),
    pytest.param(lambda **chosen: MILGCC(4, hidden=6, **chosen), id="MILGCC"),
]


def slow_logits(model, w, bag):
    """One bag through the network, from the definitions and with dense matrices."""
    x = model._inputs(model.scaling_.apply(bag))
    if isinstance(model, BPMIP):
        if model.hidden:
            x = 1 / (1 + anp.exp(-(x @ w["hidden"] + w["hidden bias"])))
        return anp.max(x @ w["output"] + w["output bias"], axis=0)
    if isinstance(model, AttentionMIL):
        h = anp.maximum(x @ w["embedding"] + w["embedding bias"], 0)
        a = anp.exp(anp.tanh(h @ w["attention"] + w["attention bias"]) @ w["score"] + w["score bias"])
        return anp.sum(a / anp.sum(a) * h, axis=0) @ w["output"] + w["output bias"]
    x = model._inputs(model.stages([bag], 0).nodes)
    lengths = np.linalg.norm(x[:, None] - x, axis=2)
    joined = (lengths < model.beta * lengths.sum() / max(len(x) ** 2 - len(x), 1)) | np.eye(
        len(x), dtype=bool
    )
    halves = np.diag(joined.sum(axis=1) ** -0.5)
    graph = halves @ joined @ halves
    h = anp.maximum(graph @ x @ w["convolution"] + w["convolution bias"], 0)
    score = graph @ h @ w["score"] + w["score bias"]
    kept = (h * anp.tanh(score))[anp.argsort(-score[:, 0])[: int(np.ceil(model.keep * len(x)))]]
    return anp.concatenate([anp.max(kept, axis=0), anp.mean(kept, axis=0)]) @ w["output"] + w["output bias"]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("network", NETWORKS)
def test_batched_outputs_and_gradients_match_a_bag_by_bag_network(network, classes):
    bags = planted(12, classes)
    model = network(epochs=3).fit(bags)
    batch = model._batch(model.scaling_.transform(bags))

    def slow(w):
        return anp.stack([slow_logits(model, w, bag) for bag in bags])

    np.testing.assert_allclose(model._logits(model.weights_, batch), slow(model.weights_), atol=1e-4)
    found = grad(lambda w: anp.sum(anp.sin(model._logits(w, batch))))(model.weights_)
    expected = grad(lambda w: anp.sum(anp.sin(slow(w))))(model.weights_)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-3)


def test_bpmip_loss_is_half_the_squared_error_of_the_top_instance():
    bags = planted(10)
    model = BPMIP(epochs=5).fit(bags)
    tops = np.array([model.instance_scores(bag).max() for bag in bags])
    np.testing.assert_allclose(model.predict_proba(bags)[:, 1], tops, atol=1e-6)
    assert model.loss_curve_[-1] == pytest.approx(np.mean((tops - bags.labels) ** 2) / 2, rel=1e-4)


@pytest.mark.parametrize("hidden", [0, 80])
@pytest.mark.parametrize("named_by", ["argument", "bags"])
def test_bpmip_finds_the_planted_instance_when_the_positive_label_sorts_first(hidden, named_by):
    bags = planted(60)
    bags = bags.replace(labels=np.where(bags.labels, "musk", "other"))
    if named_by == "bags":
        model = BPMIP(hidden).fit(bags.replace(positive="musk"))
    else:
        model = BPMIP(hidden, positive="musk").fit(bags.replace(positive="other"))
    new = planted(60, seed=1)
    assert np.mean([model.instance_scores(bag).argmax() == len(bag) - 1 for bag in list(new)[1::2]]) >= 0.9
    assert model.score(new, bags.labels) >= 0.9


def test_attention_weights_follow_the_instances_and_add_up_to_one():
    bags = planted(20)
    model, bag = AttentionMIL().fit(bags), max(bags, key=len)
    assert model.instance_scores(bag).sum() == pytest.approx(1)
    np.testing.assert_allclose(model.instance_scores(bag[::-1]), model.instance_scores(bag)[::-1], atol=1e-6)


@pytest.mark.parametrize(("size", "boost"), [(1, 1), (5, 1), (20, 2), (500, 8)])
def test_attentions_boost_follows_the_bag_size(size, boost):
    assert AttentionMIL(epochs=0).fit(planted(4, sizes=(size, size + 1))).boost_ == boost


def test_a_boost_quickens_the_embedding_and_slows_the_attention():
    before, after = (AttentionMIL(epochs=epochs, boost=4).fit(planted(10)).weights_ for epochs in (0, 1))
    # Adam's first step is as long as its rate.
    steps = {name: np.abs(after[name] - before[name]).max() for name in before if "bias" not in name}
    expected = {"embedding": 0.02, "output": 0.02, "attention": 0.0025, "score": 0.0025}
    assert steps == pytest.approx(expected, rel=1e-3)


def test_attention_finds_a_rare_instance_in_large_bags_only_with_its_boost():
    slides = make_digit_slides(120, seed=11)
    training, new = slides.subset(range(84)), slides.subset(range(84, 120))
    assert AttentionMIL().fit(training).score(new, new.labels) >= 0.85
    assert AttentionMIL(boost=1).fit(training).score(new, new.labels) <= 0.7


@pytest.mark.parametrize("batch_bags", [256, 7])
@pytest.mark.parametrize("network", NETWORKS)
def test_history_holds_each_epochs_model_and_watching_changes_nothing(network, batch_bags, monkeypatch):
    monkeypatch.setattr(base, "BATCH_BAGS", batch_bags)
    bags, held_out = planted(20), planted(9, seed=1)
    model = network(epochs=6).fit(bags, watch=held_out)
    assert model.score_history_.shape == (7, 20, 2) and model.score_history_.dtype == np.float32
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    for epochs in (0, 2, 6):
        shorter = network(epochs=epochs).fit(bags)
        np.testing.assert_array_equal(shorter.loss_curve_, model.loss_curve_[: epochs + 1])
        np.testing.assert_allclose(shorter.predict_proba(bags), model.score_history_[epochs], atol=1e-5)
        np.testing.assert_allclose(shorter.predict_proba(held_out), model.watched_history_[epochs], atol=1e-5)


def test_networks_trained_in_several_threads_equal_those_trained_alone():
    bags = planted(30)

    def curve(index):
        return [BPMIP, MILGCC, AttentionMIL][index % 3](epochs=15, random_state=index).fit(bags).loss_curve_

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            together = list(pool.map(curve, range(12)))
    finally:
        sys.setswitchinterval(interval)
    np.testing.assert_array_equal(together, [curve(index) for index in range(12)])


def test_nodes_are_joined_below_beta_times_the_mean_distance():
    nodes = np.array([[0.0], [1.0], [6.0]])  # the distances 1, 5 and 6 have the mean 4
    assert [join_nodes(nodes, beta).sum() // 2 for beta in (0, 1, 1.3, 2)] == [0, 1, 2, 3]
    assert join_nodes(nodes[:1], 1).tolist() == [[False]]


def test_stages_describe_the_bag_in_its_own_order():
    bags = planted(10, sizes=(30, 40))
    stages = MILGCC(10, keep=0.3, epochs=2).fit(bags).stages(bags, 3)
    means = [stages.instances[stages.node_of == node].mean(axis=0) for node in range(10)]
    np.testing.assert_allclose(stages.nodes, means)
    assert stages.adjacency.shape == (10, 10) and stages.kept.sum() == 3
    assert stages.importance[stages.kept].min() >= stages.importance[~stages.kept].max()


def test_super_instances_are_the_means_of_clear_clusters_and_keep_the_rest():
    arrays = [[[0], [100], [2], [104]], [[7]]]
    bags = Bags.from_arrays(arrays, ["a", "b"], groups=np.array(["p", "q"]), instance_labels=np.zeros(5))
    small = summarise_bags(bags, 2)
    assert sorted(small[0][:, 0]) == [1, 102] and small[1].tolist() == [[7]]
    assert (list(small.labels), list(small.groups), small.instance_labels) == (["a", "b"], ["p", "q"], None)


def test_with_positions_like_instances_far_apart_stay_in_different_nodes():
    grid = np.array([(x, y) for x in range(24) for y in range(24)]) * 256.0
    stripes = grid[:, :1] // 256 % 2
    assert len(summarise_bags([stripes], 16)[0]) == 2
    summary = super_instances(Bags.from_arrays([stripes], positions=grid), 0, 16, 0)
    assert len(summary.features) > 8
    assert np.abs(grid - summary.positions[summary.node_of]).max() <= 8 * 256  # S is 6 cells


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 8), st.booleans())
def test_a_summary_ignores_order_and_other_bags_and_keeps_the_mean(seed, size, n, placed):
    random = np.random.default_rng(seed)
    rows = random.integers(0, 3, (size, 4)).astype(float)  # full of ties and duplicates

    def bags(*tables):
        positions = np.concatenate(tables)[:, 2:] if placed else None
        return Bags.from_arrays([table[:, :2] for table in tables], positions=positions)

    summary = super_instances(bags(rows), 0, n, 0)
    assert len(summary.features) <= n
    np.testing.assert_allclose(summary.features[summary.node_of].mean(axis=0), rows[:, :2].mean(axis=0))
    np.testing.assert_array_equal(
        summarise_bags(bags(rows + 9, random.permutation(rows)), n)[1], summary.features
    )


def test_summarising_does_not_import_scikit_learn():
    script = "import sys, milviz; milviz.summarise_bags([[[1], [2]]], 1); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BPMIP(-1), "hidden"),
        (BPMIP(positive="musk"), "positive must be one of"),
        (MILGCC(0), "n_nodes"),
        (MILGCC(keep=1.5), "keep"),
        (AttentionMIL(learning_rate=float("nan")), "learning_rate"),
        (AttentionMIL(epochs=10**8), "fewer epochs"),
    ],
)
def test_a_bad_setting_is_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(planted(6))

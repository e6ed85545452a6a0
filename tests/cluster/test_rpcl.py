import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score, rand_score

from milviz import RPCL, InputError, noisy_blobs, rpcl_experiment
from milviz.cluster import rpcl
from milviz.cluster.rpcl import DENSITIES, compete, kept_units
from milviz.cluster.rpcl_experiment import measure_run

every_density = pytest.mark.parametrize("density", DENSITIES)


def test_one_step_by_hand_in_which_the_conscience_picks_the_winner():
    units, wins = np.array([[1.0], [2.0], [9.0]]), np.array([5.0, 1.0, 1.0])  # costs 5, 4 and 81
    compete(np.zeros((1, 1)), np.array([0.5]), np.array([0.1]), np.array([0]), units, wins)
    assert units[:, 0].tolist() == [1.1, 1.0, 9.0] and wins.tolist() == [5, 2, 1]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 4))
def test_the_kernel_matches_the_definition(seed, n_units, n_dims):
    random = np.random.default_rng(seed)
    points, units = random.normal(size=(20, n_dims)), random.normal(size=(n_units, n_dims))
    density, order = random.uniform(0, 2, 20), random.integers(20, size=100)
    expected, wins = units.copy(), np.ones(n_units)
    for at in order:
        winner, rival = np.argsort(wins / wins.sum() * ((points[at] - expected) ** 2).sum(axis=1))[:2]
        expected[winner] += 0.1 * density[at] * (points[at] - expected[winner])
        expected[rival] -= 0.01 * density[at] * (points[at] - expected[rival])
        wins[winner] += 1
    compete(points, 0.1 * density, 0.01 * density, order, units, np.ones(n_units))
    np.testing.assert_allclose(units, expected)


def test_densities_by_hand():
    X = np.array([[0.0], [1], [2], [10]])
    np.testing.assert_allclose(RPCL(2, "radius", radius=1).fit(X).density_, np.array([2, 3, 2, 1]) / 2)
    expected = np.exp(-((np.array([1.5, 1, 1.5, 8.5]) / 1.5) ** 2))  # mean distances to the 2 nearest
    np.testing.assert_allclose(RPCL(2, "auto").fit(X).density_, expected / expected.mean())
    assert RPCL(2, "none").fit(X).density_.tolist() == [1] * 4


@pytest.mark.parametrize("references", [5000, 150])
@pytest.mark.parametrize("density", ["radius", "auto"])
def test_noise_is_less_dense_than_blobs(density, references, monkeypatch):
    monkeypatch.setattr(rpcl, "MOST_REFERENCES", references)
    X, y = noisy_blobs(4)
    weights = RPCL(6, density).fit(X).density_
    assert weights[y < 0].mean() < weights[y >= 0].mean() / 2


def test_a_unit_stays_from_two_per_cent_of_the_samples():
    points = np.repeat([[0.0], [10], [20]], [97, 2, 1], axis=0)
    assert kept_units(points, np.array([[0.0], [10], [20], [99]])).tolist() == [True, True, False, False]


@pytest.mark.parametrize("n_dims", [2, 5])
@pytest.mark.parametrize("n_blobs", [3, 5])
def test_finds_the_blobs_whatever_the_units_of_the_data(n_blobs, n_dims):
    X, y = noisy_blobs(n_blobs, n_dims)
    model = RPCL(n_blobs + 3).fit(X)
    assert model.n_clusters_ == n_blobs and adjusted_rand_score(y[y >= 0], model.labels_[y >= 0]) > 0.98
    np.testing.assert_array_equal(RPCL(n_blobs + 3).fit_predict(X * 1e6 + 1e9), model.labels_)


@every_density
def test_the_history_runs_from_a_shared_start_to_the_result(density):
    X, _ = noisy_blobs(3)
    model = RPCL(6, density).fit(X)
    frames = len(model.history_)
    assert frames <= 100 and model.kept_history_.shape == (frames, 6)
    gaps = np.diff(model.history_epochs_)
    assert model.history_epochs_[[0, -1]].tolist() == [0, 80] and 0 < gaps[0] < gaps[-1]
    np.testing.assert_array_equal(model.history_[0], RPCL(6, "none", epochs=1).fit(X).history_[0])
    np.testing.assert_array_equal(model.history_[-1][model.kept_], model.cluster_centers_)
    np.testing.assert_array_equal(model.labels_, cdist(X, model.cluster_centers_).argmin(axis=1))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@every_density
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_units", [1, 2, 80])
@pytest.mark.parametrize("X", [[[1.0]], [[1.0, 2]] * 5, [[0.0]] * 50 + [[1.0]], np.arange(200.0)[:, None]])
def test_degenerate_data_and_a_violent_rival_stay_finite(density, n_units, X):
    model = RPCL(n_units, density, beta=0.9).fit(X)
    assert np.isfinite(model.history_).all() and model.density_.mean() == pytest.approx(1)
    assert set(model.labels_) == set(range(model.n_clusters_))


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (RPCL(0), [[1]], "n_units"),
        (RPCL(2, "dense"), [[1]], "density must be one of"),
        (RPCL(2, "radius", radius=-1), [[1]], "radius"),
        (RPCL(2), [[np.nan]], "NaN"),
    ],
)
def test_bad_input_is_named(model, X, message):
    with pytest.raises(InputError, match=message):
        model.fit(X)


@pytest.mark.parametrize("n_dims", [1, 2, 5])
def test_noisy_blobs_are_as_described(n_dims):
    X, y = noisy_blobs(6, n_dims)
    assert np.bincount(y + 1).tolist() == [108] + [120] * 6
    means = np.array([X[y == blob].mean(axis=0) for blob in range(6)])
    assert pdist(means).min() > 7.6
    assert (X[y >= 0] - means[y[y >= 0]]).std() == pytest.approx(1, abs=0.1)


def test_measures_by_hand_leave_the_noise_out():
    X, y = np.array([[0.0], [1], [2], [3], [4]]), np.array([0, 0, 1, 1, -1])
    model = RPCL(1)
    found = measure_run(model, X, y)  # one cluster: 2 of the 6 pairs are rightly together
    assert (
        found["Jaccard"] == found["Rand"] == pytest.approx(rand_score(y[:4], [0] * 4)) == pytest.approx(1 / 3)
    )
    assert found["true count %"] == found["adjusted Rand"] == 0
    assert found["squared error"] == pytest.approx(((X[:4] - model.cluster_centers_) ** 2).sum())


def test_the_experiment_has_a_row_per_variant(monkeypatch):
    monkeypatch.setattr(f"{rpcl.__name__}_experiment.SEEDS", 2)
    for data in ("wine", "iris", "blobs"):
        table = rpcl_experiment(data)
        assert table.shape == (3, 8) and table.notna().all(axis=None)
    original, _, ours = table["true count %"]
    assert ours >= max(original, 90)

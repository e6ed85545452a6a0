from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits

import milviz
from milviz.datasets import samples
from milviz.datasets.digits import picture_shape


def digits_shown(bags):
    pictures, digits = load_digits(return_X_y=True)
    known = dict(zip((row.tobytes() for row in np.float32(pictures / 16)), digits, strict=True))
    return np.array([known[row.tobytes()] for row in bags.instances])


def test_a_positive_digit_bag_holds_exactly_one_nine():
    bags = milviz.load_sample("digit-bags")
    nines = digits_shown(bags) == 9
    assert (bags.instance_labels == nines).all()
    assert (nines.reshape(150, 10).sum(axis=1) == bags.labels).all()
    assert bags.labels.sum() == 75


def test_a_positive_slide_has_one_round_spot_of_nines_among_patches():
    slides = milviz.make_digit_slides(12, noise=0, site_shift=0)
    digits = digits_shown(slides)
    assert (slides.instance_labels == (digits == 9)).all()
    assert (digits == 9).reshape(12, -1).sum(axis=1).tolist() == [0, 7] * 6
    for at in range(1, 12, 2):
        rows = slides.rows(at)
        assert pdist(slides.positions[rows][digits[rows] == 9]).max() < 4.5
    grids = digits.reshape(12, 15, 15)
    assert (grids[:, 1:] == grids[:, :-1]).mean() > 0.8


def test_sites_are_balanced_over_the_classes_and_shift_their_slides():
    slides = milviz.load_sample("digit-slides")
    sites = np.array([name[0] for name in slides.ids])
    assert set(Counter(zip(sites, slides.labels, strict=True)).values()) == {15}
    assert slides.groups is None and len(set(slides.ids)) == 90
    corner = np.array([slide[:, 0].mean() for slide in slides])  # blank in every digit
    assert max(corner[sites == site].std() for site in "ABC") < corner.std() / 2


@pytest.mark.parametrize("make", [milviz.make_digit_bags, milviz.make_digit_slides])
def test_the_seed_decides_the_digits(make):
    assert make(4, seed=1).fingerprint == make(4, seed=1).fingerprint != make(4, seed=2).fingerprint
    with pytest.raises(milviz.InputError, match="whole number from 1"):
        make(0)


def test_pictures_are_told_by_their_feature_names():
    bags = milviz.make_digit_bags(2)
    assert picture_shape(bags) == (8, 8)
    assert picture_shape(bags.replace(feature_names=bags.feature_names[::-1])) is None
    assert picture_shape(bags.replace(feature_names=("age", *bags.feature_names[1:]))) is None
    strip = milviz.Bags.from_arrays([[[0, 1]]], feature_names=("pixel_0_0", "pixel_0_1"))
    assert picture_shape(strip) == (1, 2)


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_each_sample_has_its_stated_size_and_is_recognised(name):
    bags = milviz.load_sample(name)
    assert (len(bags), len(bags.instances)) == samples.SAMPLES[name].size
    assert milviz.recognise_sample(bags) == name


def test_data_of_another_size_loads_no_sample(monkeypatch):
    monkeypatch.delattr(samples, "load_sample")
    assert milviz.recognise_sample(milviz.make_toy("noise")) is None

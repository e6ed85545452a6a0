"""Bags and slides of scikit-learn's handwritten digits, in which a few 9s carry the label.

The digits were collected and labelled by Alpaydin and Kaynak, 1998. Every label here follows from theirs.
"""

import re
from functools import cache
from numbers import Integral, Real

import numpy as np

from milviz.bags import Array, Bags
from milviz.errors import LARGEST_SEED, require_number

KEY_DIGIT = 9
SITES = ("A", "B", "C")

_SIDE = 8
_DARKEST = 16
_LAST_PIXEL = re.compile(r"pixel_(\d{1,4})_(\d{1,4})")
_PATCHES = 6  # on a slide


def make_digit_bags(n_bags: int = 150, bag_size: int = 10, seed: int = 0) -> Bags:
    """Bags of 8 × 8 digits. Every second bag holds one 9 and has the label 1; so has that instance.

    There are only 180 nines, so the same one can be in several bags, which flatters scores.

    Args:
        n_bags: the number of bags.
        bag_size: the number of digits in each.
        seed: decides which digits are drawn.

    Example:
        >>> import milviz
        >>> bags = milviz.make_digit_bags(4, 5)
        >>> bags, bags.labels.tolist(), int(bags.instance_labels.sum())
        (<Bags: 4 bags, 20 instances, 64 features>, [0, 1, 0, 1], 2)
    """
    require_number("n_bags", n_bags, Integral, 1)
    require_number("bag_size", bag_size, Integral, 1)
    random = _generator(seed)
    digits = random.integers(KEY_DIGIT, size=(n_bags, bag_size))
    positive = np.arange(1, n_bags, 2)
    digits[positive, random.integers(bag_size, size=len(positive))] = KEY_DIGIT
    return _as_bags(_pictures_of(digits, random), digits, np.arange(1, n_bags + 1).astype(str))


def make_digit_slides(
    n_slides: int = 90,
    side: int = 15,
    key_share: float = 0.03,
    noise: float = 0.15,
    site_shift: float = 0.15,
    seed: int = 0,
) -> Bags:
    """Imitation tissue slides: grids of 8 × 8 digits, in patches of one digit each.

    Every second slide has one round spot of 9s and the label 1; so have those instances. The slides come
    from three sites in turn, and an id such as "A-07" names the site. There are only 180 nines, so the
    same ones recur on other slides, which flatters scores.

    Args:
        n_slides: the number of slides. With a multiple of 6, every site has as many of each class.
        side: a slide is `side` × `side` digits, and `positions` holds each one's x and y.
        key_share: the share of a positive slide that the spot covers; at least one digit.
        noise: the deviation of the noise on each pixel, where blank is 0 and full ink is 1.
        site_shift: the deviation of the amount that a site adds to each pixel, on all its slides.
        seed: decides the patches, the spots, the digits and the noise.

    Example:
        >>> import milviz
        >>> slides = milviz.make_digit_slides(4)
        >>> slides, slides.ids.tolist()
        (<Bags: 4 bags, 900 instances, 64 features>, ['A-01', 'B-01', 'C-01', 'A-02'])
        >>> int(slides.instance_labels[slides.rows(1)].sum())
        7
    """
    require_number("n_slides", n_slides, Integral, 1)
    require_number("side", side, Integral, 1)
    require_number("key_share", key_share, Real, 0, 1)
    require_number("noise", noise, Real, 0)
    require_number("site_shift", site_shift, Real, 0)
    random = _generator(seed)
    grid = np.array([(x, y) for y in range(side) for x in range(side)], float)
    digits = np.array([_patches(grid, random) for _ in range(n_slides)])
    for slide in digits[1::2]:
        slide[_spot(grid, max(1, round(key_share * len(grid))), random)] = KEY_DIGIT

    turns, sites = np.divmod(np.arange(n_slides), len(SITES))
    pictures = _pictures_of(digits, random)
    pictures += random.normal(scale=noise, size=pictures.shape)
    pictures += random.normal(scale=site_shift, size=(len(SITES), 1, _SIDE**2))[sites]
    ids = np.array([f"{SITES[site]}-{turn + 1:02}" for site, turn in zip(sites, turns, strict=True)])
    return _as_bags(pictures, digits, ids, np.tile(grid, (n_slides, 1)))


def picture_shape(bags: Bags) -> tuple[int, int] | None:
    """The height and width of an instance, if the features are the pixels of a picture; or else None.

    Args:
        bags: pictures if their features are named "pixel_ROW_COLUMN", from 0 and row after row.

    Example:
        >>> import milviz
        >>> from milviz.datasets.digits import picture_shape
        >>> picture_shape(milviz.make_digit_bags(2)), picture_shape(milviz.make_toy("noise"))
        ((8, 8), None)
    """
    last = _LAST_PIXEL.fullmatch(bags.feature_names[-1])
    if not last:
        return None
    height, width = int(last[1]) + 1, int(last[2]) + 1
    is_whole = height * width == bags.n_features and tuple(bags.feature_names) == _pixel_names(height, width)
    return (height, width) if is_whole else None


def _pixel_names(height: int, width: int) -> tuple[str, ...]:
    return tuple(f"pixel_{row}_{column}" for row in range(height) for column in range(width))


def _generator(seed: int) -> np.random.Generator:
    require_number("seed", seed, Integral, 0, LARGEST_SEED)
    return np.random.default_rng(seed)


def _patches(grid: Array, random: np.random.Generator) -> Array:
    """A digit for each cell: that of the nearest of a few random centres."""
    centres = random.uniform(0, grid.max(), size=(_PATCHES, 2))
    nearest = np.linalg.norm(grid[:, None] - centres, axis=2).argmin(axis=1)
    return random.integers(KEY_DIGIT, size=_PATCHES)[nearest]


def _spot(grid: Array, count: int, random: np.random.Generator) -> Array:
    """The `count` cells nearest to a random point."""
    centre = random.uniform(0, grid.max(), size=2)
    return np.linalg.norm(grid - centre, axis=1).argsort(kind="stable")[:count]


def _pictures_of(digits: Array, random: np.random.Generator) -> Array:
    """A random picture of each digit, as one more axis of pixels from 0 to 1."""
    pictures = np.empty((*digits.shape, _SIDE**2))
    for digit, examples in enumerate(_examples()):
        wanted = digits == digit
        pictures[wanted] = random.choice(examples, wanted.sum())
    return pictures


@cache
def _examples() -> list[Array]:
    """The pictures of each digit."""
    from sklearn.datasets import load_digits  # slow to import, and the first page does not need it

    pictures, digits = load_digits(return_X_y=True)
    return [pictures[digits == digit] / _DARKEST for digit in range(10)]


def _as_bags(pictures: Array, digits: Array, ids: Array, positions: Array | None = None) -> Bags:
    is_key = digits == KEY_DIGIT
    return Bags.from_arrays(
        pictures.astype(np.float32),
        is_key.any(axis=1).astype(int),
        ids=ids,
        feature_names=_pixel_names(_SIDE, _SIDE),
        positive=1,
        instance_labels=is_key.ravel().astype(int),
        positions=positions,
    )

"""Plain implementations, written from the definitions, to check the fast ones against."""

import math

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment, linprog


def lengths(a, b):
    return np.sqrt(((np.asarray(a, float)[:, None] - np.asarray(b, float)[None]) ** 2).sum(axis=2))


def energy(a, b):
    # Exact sums, so that a bag is at 0 from itself in any order.
    across, within_a, within_b = (
        math.fsum(table.ravel()) / table.size for table in (lengths(a, b), lengths(a, a), lengths(b, b))
    )
    return math.sqrt(max(2 * across - within_a - within_b, 0))


def earth_movers(table):
    """Repeated until the bags are equally large, the instances pair off. Failing that, a linear programme."""
    n, m = table.shape
    if (common := math.lcm(n, m)) <= 600:
        repeated = table.repeat(common // n, axis=0).repeat(common // m, axis=1)
        return repeated[linear_sum_assignment(repeated)].mean()
    sums = sparse.vstack([sparse.kron(sparse.eye(n), np.ones(m)), sparse.kron(np.ones(n), sparse.eye(m))])
    return linprog(table.ravel(), A_eq=sums, b_eq=[m] * n + [n] * m).fun / table.size


def distance(a, b, variant):
    if variant == "energy":
        return energy(a, b)
    table = lengths(a, b)
    if variant == "emd":
        return earth_movers(table)
    if variant == "chamfer":
        return (table.min(axis=1).mean() + table.min(axis=0).mean()) / 2
    nearest = np.concatenate([table.min(axis=1), table.min(axis=0)])
    return {"average": nearest.mean(), "maximal": nearest.max(), "minimal": nearest.min()}[variant]


def distances(bags, other, variant):
    return np.array([[distance(a, b, variant) for b in other] for a in bags])


def k_medoids(matrix, medoids):
    medoids, everyone = list(medoids), range(len(matrix))
    while True:
        labels = [
            medoids.index(bag)
            if bag in medoids
            else min(range(len(medoids)), key=lambda c: matrix[medoids[c], bag])
            for bag in everyone
        ]
        clusters = [[bag for bag in everyone if labels[bag] == c] for c in range(len(medoids))]
        moved = [
            min(bags, key=lambda bag: sum(float(matrix[bag, other]) for other in bags)) for bags in clusters
        ]
        if moved == medoids:
            return medoids, labels
        medoids = moved


def random_bags(seed, count=12, most=6, features=3):
    random = np.random.default_rng(seed)
    return [random.normal(size=(random.integers(1, most + 1), features)) for _ in range(count)]


def between_centres(a, b):
    return np.linalg.norm(a.mean(axis=0) - b.mean(axis=0))

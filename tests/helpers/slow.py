"""Plain implementations, written from the definitions, to check the fast ones against."""

import numpy as np


def distance(a, b, variant):
    table = np.sqrt(((np.asarray(a, float)[:, None] - np.asarray(b, float)[None]) ** 2).sum(axis=2))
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

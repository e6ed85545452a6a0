"""The table of distances."""

DISTANCES = {
    "average": "the mean distance from each instance to the nearest one in the other bag",
    "maximal": "the longest of those distances",
    "minimal": "the shortest of those distances",
}

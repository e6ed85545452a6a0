"""The RPCL page: three variants find the number of clusters."""

from dataclasses import dataclass

from milviz.analyses import clustering
from milviz.analyses.clustering import DISTANCE
from milviz.analyses.common import DATA, DATASET, SCALING, SEED
from milviz.analyses.inputs import Inputs
from milviz.analyses.result import Result
from milviz.analyses.scripts import Code, call, printing_cautions, source
from milviz.analyses.settings import Choice, Number, Setting, explained, labelled
from milviz.bags import Array, Bags
from milviz.cautions import Caution, about
from milviz.cluster.points import bag_points, bags_nearest_to, instance_points
from milviz.cluster.rpcl import DENSITIES, RPCL, typical_radius
from milviz.cluster.rpcl_experiment import EXPERIMENTS, VARIANTS, noisy_blobs, rpcl_experiment
from milviz.distances.matrices import kept_matrix
from milviz.prepare.concerns import data_cautions
from milviz.prepare.scaling import fit_scaling
from milviz.runtime.cache import shared

_USUAL_UNITS, _MOST_UNITS = 8, 20


def _is_on_data(inputs: Inputs) -> bool:
    return inputs[POINTS] != "toy"


def _unit_counts(inputs: Inputs) -> Number:
    most = _MOST_UNITS
    if _is_on_data(inputs):
        most = min(most, len(inputs.bags if inputs[POINTS] == "bags" else inputs.bags.instances))
    return Number(1, most, min(_USUAL_UNITS, most))


POINTS = Setting(
    "points",
    "Cluster",
    Choice({"toy": "Toy points", "instances": "Instances", "bags": "Bags"}),
    "Noisy blobs; the dataset's instances; or its bags, through coordinates that keep their distances.",
    look="buttons",
)
BLOBS = Setting(
    "blobs",
    "Blobs",
    Number(2, 6, 4),
    "The true number of clusters.",
    width=120,
    conditions=(lambda inputs: not _is_on_data(inputs),),
)
UNITS = Setting(
    "units", "Units", _unit_counts, "Start with more than the clusters that you expect.", width=140
)
RADIUS = Setting(
    "radius",
    "Radius",
    Choice(labelled((0.25, 0.5, 1.0, 2.0, 4.0)), 1.0),
    "For the radius density, as a multiple of a typical short distance.",
    look="slider",
    width=120,
)
DENSITY = Setting(
    "density",
    "From",
    Choice(VARIANTS, "auto"),
    explained(DENSITIES),
    width=200,
    conditions=(_is_on_data,),
    only_shows=True,
)
EXPERIMENT = Setting(
    "experiment",
    "Run it on",
    Choice({"": "Not now"} | EXPERIMENTS),
    "100 runs of each variant: 1 to 5 surplus units × 20 seeds. It takes a few seconds.",
    look="buttons",
)


def settings() -> list[Setting]:
    dataset = [each.only_if(_is_on_data) if each is DATA else each for each in DATASET]
    shared_ones = [
        DISTANCE.only_if(lambda inputs: inputs[POINTS] == "bags"),
        SCALING.only_if(_is_on_data),
        SEED,
    ]
    return [*dataset, *shared_ones, POINTS, BLOBS, UNITS, RADIUS, DENSITY, EXPERIMENT]


@dataclass(frozen=True)
class Competition:
    """The points, and each variant's model by its title."""

    samples: Array
    models: dict[str, RPCL]
    code: list[str]
    cautions: list[Caution]


@shared
def _bag_points(bags: Bags, scaling: str, distance: str) -> Array:
    return bag_points(kept_matrix(bags, scaling, distance))


def _samples(inputs: Inputs) -> tuple[Array, list[str], list[Caution]]:
    """The points, the lines that make them in a script, and the cautions on them."""
    seed = inputs[SEED]
    if not _is_on_data(inputs):
        making = call("milviz.noisy_blobs", inputs[BLOBS], seed=seed)
        return noisy_blobs(inputs[BLOBS], seed=seed)[0], [f"samples = {making}[0]"], []
    bags, scaling = inputs.bags, inputs[SCALING]
    if inputs[POINTS] == "instances":
        making = call("milviz.instance_points", Code("bags"), scaling, seed)
        code = [f"samples = {making}", printing_cautions("milviz.data_cautions(bags)")]
        return instance_points(bags, scaling, seed), code, data_cautions(bags)
    of_distance = call("milviz.distance_cautions", Code("bags"), scaling, inputs[DISTANCE])
    code = [clustering.matrix_code(inputs), "samples = milviz.bag_points(matrix)"]
    code.append(printing_cautions(f"milviz.data_cautions(bags) + {of_distance}"))
    return _bag_points(bags, scaling, inputs[DISTANCE]), code, clustering.cautions(inputs)


@shared
def _fitted(model: RPCL, samples: Array) -> RPCL:
    return RPCL(**model.get_params()).fit(samples)


def competition(inputs: Inputs) -> Competition:
    """Apart from `result`, so that it can be drawn before the experiment has run."""
    samples, code, cautions = _samples(inputs)
    radius = float(f"{inputs[RADIUS] * typical_radius(samples):.3g}")
    models = {
        title: RPCL(
            inputs[UNITS], name, radius=radius if name == "radius" else None, random_state=inputs[SEED]
        )
        for name, title in VARIANTS.items()
    }
    code += [
        f"models = {source(models)}",
        "for name, model in models.items():",
        "    print(name, model.fit(samples).n_clusters_, 'units stay.', *model.cautions_)",
    ]
    fitted = {title: _fitted(model, samples) for title, model in models.items()}
    reasons = {title: tuple(model.cautions_) for title, model in fitted.items()}
    are_alike = len(set(reasons.values())) == 1
    for title, own in reasons.items():
        cautions = [*cautions, *(own if are_alike else about(title, own))]
    return Competition(samples, fitted, code, list(dict.fromkeys(cautions)))


def medoids_to_hand_over(inputs: Inputs, found: Competition) -> list[int]:
    """The bags nearest to the chosen variant's units; none if it found no count."""
    model = found.models[VARIANTS[inputs[DENSITY]]]
    if not model.found_:
        return []
    if inputs[POINTS] == "bags":
        candidates = Bags.from_arrays(found.samples[:, None])
    else:
        candidates = fit_scaling(inputs.bags, inputs[SCALING]).transform(inputs.bags)
    return bags_nearest_to(model.cluster_centers_, candidates).tolist()


_experiment = shared(rpcl_experiment)


def result(inputs: Inputs) -> Result:
    found = competition(inputs)
    counts = [
        f"{model.n_clusters_} ({title})" if model.found_ else f"{model.n_clusters_} ({title}: no count found)"
        for title, model in found.models.items()
    ]
    what = "clusters found" if all(model.found_ for model in found.models.values()) else "units that stay"
    code, tables = found.code, {}
    if data := inputs[EXPERIMENT]:
        tables["Experiment"] = _experiment(data, inputs[SEED])
        code = [*code, f"print({call('milviz.rpcl_experiment', data, inputs[SEED])}.to_string())"]
    return Result(headline=f"{what}: {', '.join(counts)}", code=code, cautions=found.cautions, tables=tables)

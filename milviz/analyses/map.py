"""The Map page: the bags in two dimensions."""

from dataclasses import dataclass

from milviz.analyses import clustering, layouts
from milviz.analyses.common import BAG, BAG_LIST, SEED, TOY_DRAW, bag_positions
from milviz.analyses.inputs import Inputs
from milviz.analyses.layouts import Layout
from milviz.analyses.result import Result
from milviz.analyses.settings import Choice, Setting, labelled
from milviz.bags import Array
from milviz.cluster.bamic import BAMIC
from milviz.embed import neighbours_kept


def _colourings(inputs: Inputs) -> Choice:
    by_label = [] if inputs.drawn.bags.task == "unlabelled" else ["label"]
    return Choice(labelled([*by_label, "cluster", "bag size"]))


METHOD = Setting(
    "map",
    "Method",
    Choice(labelled(("UMAP", "MDS"))),
    "UMAP keeps each bag's neighbours, and invents gaps. MDS keeps the large distances.",
    look="buttons",
)
COLOUR = Setting(
    "colour",
    "Colour by",
    _colourings,
    "The symbol is always the label. The clusters are those of the BAMIC page.",
    look="buttons",
    only_shows=True,
)
TOOL = Setting(
    "tool",
    "Select by",
    Choice(labelled(("click", "lasso"))),
    "Click a bag to look inside, or draw around several to list them.",
    look="buttons",
    only_shows=True,
)
LASSO = Setting(
    "lasso",
    "Selected bags",
    bag_positions,
    "Those that a lasso was drawn around.",
    look="clicks",
    conditions=(lambda inputs: inputs[TOOL] == "lasso",),
    belongs_to=(*BAG_LIST, *TOY_DRAW),
    only_shows=True,
)


def settings() -> list[Setting]:
    return [
        *clustering.settings(),
        SEED.only_if(lambda inputs: clustering.is_drawn(inputs) or inputs[METHOD] == "UMAP"),
        METHOD,
        COLOUR,
        TOOL,
        *layouts.umap_settings(METHOD),
        BAG.only_if(lambda inputs: inputs[TOOL] == "click"),
        LASSO,
    ]


@dataclass(frozen=True)
class MapResult(Result):
    """`kept` is the share of each bag's nearest neighbours that the map keeps."""

    layout: Layout
    matrix: Array
    clustering: BAMIC
    kept: float


def result(inputs: Inputs, layout: Layout | None = None) -> MapResult:
    layout = layout or layouts.layout(inputs, inputs[METHOD])
    matrix, model = clustering.matrix(inputs), clustering.clustering(inputs)
    kept = neighbours_kept(matrix, layout.xy)
    table = clustering.assignments(inputs.bags, model).assign(x=layout.xy[:, 0], y=layout.xy[:, 1])
    table.insert(table.columns.get_loc("cluster"), "instances", inputs.bags.sizes)
    return MapResult(
        layout,
        matrix,
        model,
        kept,
        headline=f"{layout.method} keeps {kept:.0%} of neighbours",
        code=[
            *layouts.layout_code(inputs, layout.method),
            f"print(f'{layout.method} keeps {{milviz.neighbours_kept(matrix, xy):.0%}} of neighbours')",
            *clustering.clustering_code(inputs),
            "print(milviz.cluster_table(bags, model.labels_, model.medoid_indices_).to_string())",
        ],
        cautions=clustering.cautions(inputs),
        tables={"Coordinates": table},
    )

"""Watch RPCL find the number of clusters."""

import streamlit as st

import milviz
from milviz.analyses.scripts import Code, call, source
from milviz.cautions import about
from milviz.cluster.rpcl import DENSITIES, typical_radius
from milviz.cluster.rpcl_experiment import EXPERIMENTS, VARIANTS
from milviz.figures.rpcl import rpcl_animation
from milviz.runtime.cache import remember
from milviz.ui import controls, display, gates, history, settings
from milviz.ui.view import current

view = current()
bags = view.bags
display.header(
    "RPCL", "Each point pulls its nearest unit in and pushes the runner-up away, until the surplus is gone."
)

with controls.row():
    sources = {"toy": "Toy points", "instances": "Instances", "bags": "Bags"}
    hint = "Noisy blobs; the dataset's instances; or its bags, through coordinates that keep their distances."
    kind = controls.choice("points", "Cluster", sources, help=hint, look="buttons")
    if kind == "toy":
        blobs = controls.number("blobs", "Blobs", 2, 6, 4, help="The true number of clusters.", width=120)
        samples, made = (
            milviz.noisy_blobs(blobs, seed=view.seed)[0],
            f"milviz.noisy_blobs({blobs}, seed={view.seed})[0]",
        )
    elif kind == "instances":
        samples = milviz.instance_points(bags, view.scaling, view.seed)
        made = call("milviz.instance_points", Code("bags"), view.scaling, view.seed)
    else:
        samples = remember(("bag points", view.key), lambda: milviz.bag_points(view.matrix()))
        made = (
            f"milviz.bag_points({call('milviz.distance_matrix', Code('bags'), view.scaling, view.distance)})"
        )
    hint = "Start with more units than the clusters that you expect."
    units = controls.number(
        "units", "Units", 1, min(20, len(samples)), min(8, len(samples)), help=hint, width=140
    )
    hint = "For the radius density, as a multiple of a typical short distance."
    factor = controls.choice(
        "radius", "Radius", (0.25, 0.5, 1.0, 2.0, 4.0), 1.0, help=hint, look="slider", width=120
    )
    handover = st.container(horizontal=True, vertical_alignment="bottom")

cautions_code = gates.distance_caution(view) if kind == "bags" else "milviz.data_cautions(bags)"
radius = float(f"{factor * typical_radius(samples):.3g}")
models = {
    title: milviz.RPCL(units, density, radius=radius if density == "radius" else None, random_state=view.seed)
    for density, title in VARIANTS.items()
}
key = ("rpcl", made, view.key, source(models))
fitted = remember(key, lambda: {title: model.fit(samples) for title, model in models.items()})
spec = display.chart(rpcl_animation(samples, fitted), "RPCL animation", fill_below=240)
note = f" {len(samples):,} of the instances are used." * (
    kind == "instances" and len(samples) < len(bags.instances)
)
display.notice(
    f"A point's size is its pull. A unit stays if it is the nearest to 2 % of the points.{note}", "quiet"
)

reasons = {title: tuple(model.cautions_) for title, model in fitted.items()}
for title, found in reasons.items():
    display.cautions(found if len(set(reasons.values())) == 1 else about(title, found))

with handover:
    if kind == "toy":
        hint = "Cluster the dataset's bags or instances first."
        st.button("Hand to BAMIC", disabled=True, help=hint)
    else:
        density = controls.choice(
            "density", "From", VARIANTS, "auto", help=controls.explained(DENSITIES), width=200
        )
        model = fitted[VARIANTS[density]]
        if model.found_:
            points = (
                milviz.Bags.from_arrays(samples[:, None])
                if kind == "bags"
                else milviz.fit_scaling(bags, view.scaling).transform(bags)
            )
            picks = milviz.bags_nearest_to(model.cluster_centers_, points)
            st.button(
                f"Hand k = {len(picks)} to BAMIC",
                type="primary",
                help="The bags nearest to the units become the starting medoids.",
                on_click=settings.go_to,
                args=("bamic",),
                kwargs=dict(k=len(picks), start="picked", picks=picks.tolist()),
            )
        else:
            st.button("No k to hand over", disabled=True, help="This variant found no count.")

code = [f"samples = {made}", f"models = {source(models)}"]
code.append("for name, model in models.items():")
code.append("    print(name, model.fit(samples).n_clusters_, 'units stay.', *model.cautions_)")
tables = {}
st.subheader("The 2012 paper's experiment", anchor=False)
hint = "100 runs of each variant: 1 to 5 surplus units × 20 seeds. It takes a few seconds."
data = controls.choice("experiment", "Run it on", {"": "Not now"} | EXPERIMENTS, help=hint, look="buttons")
if data:
    tables["Experiment"] = remember(
        ("experiment", data, view.seed), lambda: milviz.rpcl_experiment(data, view.seed)
    )
    display.notice(f"The true count is {4 if data == 'blobs' else 3}.", "quiet")
    display.table(tables["Experiment"], "rpcl-experiment")
    code.append(f"print({call('milviz.rpcl_experiment', data, view.seed)}.to_string())")
counts = [
    f"{model.n_clusters_} ({title if model.found_ else f'{title}: no count found'})"
    for title, model in fitted.items()
]
found_by_all = all(model.found_ for model in fitted.values())
headline = f"{'clusters found' if found_by_all else 'units that stay'}: {', '.join(counts)}"
if kind == "toy":
    headline += " on toy points"
history.take_home(view, "RPCL", headline, code, [spec], tables, cautions_code=cautions_code)

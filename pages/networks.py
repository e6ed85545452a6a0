"""Train a MIL network and look inside it."""

from typing import Any

import numpy as np

import milviz
from milviz.analyses.scripts import source
from milviz.errors import InputError
from milviz.evaluation.validation import evaluate_fitted
from milviz.figures.networks import instance_bars, stages_figure, training_animation
from milviz.predict.methods import METHODS
from milviz.runtime.cache import remember
from milviz.ui import controls, display, history
from milviz.ui.view import current

view = current()
bags = view.bags
display.header(
    "Networks", "A network learns from bag labels alone. Press Play to watch the bags' scores part."
)
if bags.quantities:
    raise InputError("These networks predict classes, and these labels are quantities. Try the BARTMIP page.")

with controls.row():
    kinds = {key: METHODS[key] for key in ("bpmip", "bpmip-linear", "attention", "milgcc")}
    hint = controls.explained({method.title: method.summary for method in kinds.values()})
    kind = controls.choice(
        "network", "Network", {key: method.title for key, method in kinds.items()}, help=hint, width=215
    )
    model = kinds[kind].make(view.scaling, view.seed)
    hint = "Passes over the training bags."
    chosen: dict[str, Any] = dict(
        epochs=controls.number("epochs", "Epochs", 10, 300, model.epochs, help=hint, width=130)
    )
    rates = sorted({0.001, 0.003, 0.01, 0.03, 0.1, model.learning_rate})
    hint = "The size of each step."
    chosen["learning_rate"] = controls.choice(
        f"{kind}.rate", "Rate", rates, model.learning_rate, help=hint, look="slider", width=120
    )
    if kind == "milgcc":
        hint = "The most super-instances (nodes) in a bag."
        chosen["n_nodes"] = controls.number("nodes", "Nodes, n", 2, 100, model.n_nodes, help=hint, width=130)
        hint = "Nodes closer than this many times the bag's mean node distance are joined."
        chosen["beta"] = controls.number(
            "beta", "Reach, β", 0.0, 2.0, float(model.beta), step=0.1, help=hint, width=130
        )
        hint = "The share of the nodes that stay."
        chosen["keep"] = controls.number(
            "keep", "Kept, δ", 0.1, 1.0, model.keep, step=0.1, help=hint, width=130
        )
if bags.positive is None and "positive" in model.get_params():  # or the training bags alone would decide
    chosen["positive"] = milviz.positive_class(bags)
model.set_params(**chosen)

protocol = milviz.Protocol(folds=4, seed=view.seed)
train, held_out = protocol.splits(bags)[0]
key = ("network", source(model), bags.fingerprint)
fitted = remember(key, lambda: model.fit(bags.subset(train), watch=bags.subset(held_out)))
result = remember(("score", key), lambda: evaluate_fitted(fitted, bags, (train, held_out)))
animation = training_animation(fitted, bags, train, held_out)
figures = [display.chart(animation, "Training", fill_below=290 if kind == "milgcc" else 240)]

with controls.row():
    # MIL-GCC's stages need a large bag; a top instance means most in a positive one.
    positive = (
        np.ones(len(bags), bool)
        if kind == "milgcc" or result.positive is None
        else bags.labels == result.positive
    )
    usual = int((bags.sizes.clip(max=200 if kind == "milgcc" else 12) * positive).argmax())
    index = controls.bag("bag", "Look inside bag", bags, usual, width=215)
    chances = fitted.predict_proba(bags.subset([index]))[0]
    side = "a training" if index in train else "a held-out" if index in held_out else "an unlabelled"
    display.notice(
        f"Predicted {fitted.classes_[chances.argmax()]}, whose score is {chances.max():.2f}; {side} bag."
    )
if kind == "milgcc":
    figures.append(display.chart(stages_figure(fitted.stages(bags, index)), "Stages of MIL-GCC", height=300))
else:
    values = fitted.instance_scores(bags[index])
    values = values if values.ndim == 1 else values[:, chances.argmax()]
    title = "attention weight" if kind == "attention" else "instance score"
    figures.append(display.chart(instance_bars(values, title), "Instance scores", height=280))

headline = f"{kinds[kind].title}: held-out {result.headline}"
display.notice(f"{headline}.")
display.cautions(result.cautions, "quiet", hint="See the Compare page.")
code = [
    f"split = {source(protocol)}.splits(bags)[0]",
    f"model = {source(model)}",
    "print(milviz.evaluate_split(model, bags, split))",
]
history.take_home(view, "Networks", headline, code, figures)

"""Train a MIL network and look inside it."""

from milviz.analyses import methods, networks
from milviz.analyses.inputs import Inputs
from milviz.analyses.networks import INSIDE, NETWORK
from milviz.figures.networks import instance_bars, stages_figure, training_animation
from milviz.ui.panels import scoring, take_home
from milviz.ui.widgets import controls, display


def show(inputs: Inputs) -> None:
    display.header(
        "Networks", "A network learns from bag labels alone. Press Play to watch the bags' scores part."
    )
    networks.require_classes(inputs)
    with controls.row():
        controls.draw(inputs, NETWORK, *methods.parameter_settings(inputs[NETWORK]).values())
    result, has_stages = networks.result(inputs), networks.has_stages(inputs)
    training = training_animation(result.model, inputs.bags, result.training, result.held_out)
    display.chart(training, "Training", fill_below=290 if has_stages else 240)

    with controls.row():
        controls.draw(inputs, INSIDE)
        sentence, inside = networks.look_inside(inputs, result)
        display.notice(sentence)
    if has_stages:
        spec = display.chart(stages_figure(inside), "Stages of MIL-GCC", height=300)
    else:
        title = "attention weight" if inputs[NETWORK] == "attention" else "instance score"
        spec = display.chart(instance_bars(inside, title), "Instance scores", height=280)
    display.notice(f"{result.headline}.")
    display.cautions(result.cautions, "quiet", hint="See the Compare page.")
    scoring.say_if_at_chance(result.evaluation, inputs[NETWORK])
    take_home.offer("networks", inputs, result, [training, spec])

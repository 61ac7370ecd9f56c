"""Training, in two stages.

The first holds out whole sources, and stops when the loss on them stops falling. Sources are too few to
waste, so the second goes on from the best epoch with them all, for as long again, as the step falls to 0.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from pydantic import Field
from threadpoolctl import threadpool_limits

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.files import claim_file
from olfactbot.recognition.cnn.checkpoint import Checkpoint
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.examples import Examples
from olfactbot.recognition.cnn.frame import Frame
from olfactbot.recognition.cnn.kriging import SENSOR_NOISE, SENSORS
from olfactbot.recognition.cnn.model import MAX_WIDTH, HeldOut, Model
from olfactbot.recognition.cnn.network import STRIDE, Network, choose_device, seeded
from olfactbot.settings import Settings, validate
from olfactbot.tables.notices import say

BATCH, STEPS = 32, 54
"""An epoch has as many crops as the published 48 sources at 36 angles."""
RATE, WEIGHT_DECAY = 4e-3, 0.05
MIN_SOURCES, ONE_HELD_OUT_IN, HELD_OUT_CROPS = 4, 6, 128
CROP_M, MIN_CROP, MAX_CROP = 22.0, 3 * STRIDE, 128
SYNTHETIC_MAPS = 64


class Hyperparameters(Settings):
    epochs: int = Field(ge=1, le=1000)
    crop_m: float | None = Field(gt=0)
    width: int = Field(ge=4, le=MAX_WIDTH)
    seed: int = Field(ge=0, lt=2**63)


def train(
    dataset: str | Path | Dataset,
    *,
    out: str | Path | None = None,
    epochs: int = 30,
    crop_m: float | None = None,
    width: int = 32,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    report: Callable[[float, str], None] = lambda done, detail: None,
) -> Model:
    """`epochs` bounds each stage. With `out`, the same call goes on from the last whole epoch."""
    hyperparameters = validate(
        Hyperparameters, {"epochs": epochs, "crop_m": crop_m, "width": width, "seed": seed}, "Cannot train"
    )
    dataset = _screened(Dataset.load(dataset))
    side, held = crop_side(dataset.frame, crop_m), hold_out(dataset, np.random.default_rng(seed))
    with seeded(seed):
        network = Network(width).to(choose_device(device))
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
    state = Checkpoint(_digest(dataset, hyperparameters), network, optimiser)
    checkpoint = _resume(claim_file(Path(out), overwrite), state, overwrite) if out else None

    def run_epoch(examples: Examples, rates: Floats) -> None:
        rng = np.random.default_rng([seed, state.epochs + 1])
        network.train()
        for rate in rates.tolist():
            optimiser.param_groups[0]["lr"] = rate
            optimiser.zero_grad()
            examples.loss(network, BATCH, side, rng).backward()
            optimiser.step()
        network.eval()
        state.epochs += 1

    def end_epoch(total: int, detail: str) -> None:
        if checkpoint:
            state.save(checkpoint)
        report(state.epochs / total, f"epoch {state.epochs}, {detail}")

    # NumPy's idle threads would spin on the cores that PyTorch needs.
    with threadpool_limits(1, "blas"):
        if not state.held_out:
            model, unseen = Model(network.eval(), dataset.select(~held)), dataset.select(held)
            examples, checks = (
                Examples(part, model.encoder, model.kriging) for part in (model.dataset, unseen)
            )
            while state.epochs < epochs and not state.has_stalled:
                run_epoch(examples, RATE * np.minimum(state.epochs + np.arange(1, STEPS + 1) / STEPS, 1))
                with torch.no_grad():
                    state.record(
                        float(checks.loss(network, HELD_OUT_CROPS, side, np.random.default_rng(seed)))
                    )
                end_epoch(2 * epochs, f"held-out loss {state.losses[-1]:.2f}")
            network.restore(state.best)
            state.held_out = _errors_m(model, unseen, np.random.default_rng(seed))

        sources = len(np.unique(dataset.sources_m[held], axis=0))
        model = Model(network.eval(), dataset, HeldOut(sources, *state.held_out))
        stage = len(state.losses)
        examples = Examples(dataset, model.encoder, model.kriging)
        while state.epochs < 2 * stage:
            run_epoch(examples, RATE * (2 - (state.epochs + np.arange(STEPS) / STEPS) / stage))
            end_epoch(2 * stage, "on all sources")
    if out and checkpoint:
        model.save(out)
        checkpoint.unlink(missing_ok=True)
    return model


def hold_out(dataset: Dataset, rng: np.random.Generator) -> Bools:
    """Every map of a sixth of the sources."""
    sources_m = np.unique(dataset.sources_m.round(3), axis=0)
    if len(sources_m) < MIN_SOURCES:
        raise UserError(f"Training needs gas from {MIN_SOURCES} sources or more, and has {len(sources_m)}.")
    return dataset.at(rng.permutation(sources_m)[: round(len(sources_m) / ONE_HELD_OUT_IN)])


def crop_side(frame: Frame, crop_m: float | None) -> int:
    """In pixels. A crop must hold the source and the place downwind where its gas shows."""
    usual = min(max(CROP_M / frame.pixel_m, 40), 0.8 * max(frame.shape))
    side = usual if crop_m is None else crop_m / frame.pixel_m
    if not MIN_CROP <= side <= MAX_CROP:
        least_m, most_m = MIN_CROP * frame.pixel_m, MAX_CROP * frame.pixel_m
        raise UserError(f"`crop_m` is {crop_m:g} m. For these maps, give from {least_m:.3g} to {most_m:.3g}.")
    return STRIDE * round(side / STRIDE)


def _screened(dataset: Dataset) -> Dataset:
    values = dataset.maps[:, dataset.air]
    if (flat := values.max(axis=1) <= np.maximum(values.min(axis=1), 0)).any():
        say(f"Left out {flat.sum()} of {len(flat)} maps, which show no gas.")
    return dataset.select(~flat)


def _digest(dataset: Dataset, hyperparameters: Hyperparameters) -> str:
    arrays = b"".join(array.tobytes() for array in dataset.arrays().values())
    return hashlib.sha256(hyperparameters.model_dump_json().encode() + arrays).hexdigest()


def _resume(out: Path, state: Checkpoint, overwrite: bool) -> Path:
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    if checkpoint.exists():
        try:
            state.resume(checkpoint)
            say(f"Going on after epoch {state.epochs}, from {checkpoint}.")
        except UserError as error:
            if not overwrite:
                raise UserError(f"{error} To drop it and start afresh, pass `overwrite=True`.") from None
    return checkpoint


def _errors_m(model: Model, unseen: Dataset, rng: np.random.Generator) -> list[float]:
    again = np.resize(np.arange(len(unseen)), SYNTHETIC_MAPS)
    scattered = np.array(
        [model.kriging.synthetic_map(each, SENSORS, SENSOR_NOISE, rng) for each in unseen.maps[again]]
    )
    return [
        float(np.median(np.linalg.norm(model.sources_m(maps) - sources_m, axis=1)))
        for maps, sources_m in ((unseen.maps, unseen.sources_m), (scattered, unseen.sources_m[again]))
    ]

"""Chooses, on dev posts, when a second opinion is asked for and how far it is trusted."""

import numpy as np
from msgspec.structs import replace

from motamot.model.cascade import Opinions, blended
from motamot.model.manifest import Blend, Manifest
from motamot.model.readings import Readings
from motamot_export.linear import Floats
from motamot_training.calibration import fit_blend
from motamot_training.fit.train_loop import DevSet

RATING_SHARE = 0.8
# The least that the CNN's word on a complaint is worth checking for: between 27% and 73%.
COMPLAINT_MARGIN = 1.0


def fit_cascade(
    manifest: Manifest,
    readings: Readings,
    opinions: Opinions,
    dev: DevSet,
    complaints: Floats,
    kept_gain: float,
) -> Blend:
    """The lowest threshold that keeps `kept_gain` of what asking about every post would gain.

    `opinions` has a row for every dev post. `complaints` is 1, 0 or NaN for each.
    """
    every, labels = np.arange(len(dev.texts)), manifest.labels

    def log_probabilities(blend: Blend) -> Floats:
        read = blended(readings, opinions, every, labels, manifest.bands, blend)
        logs: Floats = np.log(read.probabilities.clip(min=1e-12))
        return logs

    first = log_probabilities(Blend(cnn_scale=1.0, transformer_scale=0.0))
    fitted = fit_blend([first, log_probabilities(Blend())], dev.numbers, dev.weights, offsets=True)
    cnn_scale, transformer_scale = fitted.scales.round(3).tolist()
    blend = Blend(
        cnn_scale=cnn_scale,
        transformer_scale=transformer_scale,
        offsets=dict(zip(labels, fitted.offsets.round(3).tolist(), strict=True)),
        rating_share=RATING_SHARE,
    )
    # In log-likelihood, which chance moves less than a count of right answers.
    gains = (log_probabilities(blend) - first)[every, dev.numbers] * dev.weights
    sureness = readings.probabilities.max(1)
    order = sureness.argsort()
    gained = gains[order].cumsum()
    enough = order[np.argmax(gained >= kept_gain * gained[-1])]
    blend = replace(blend, threshold=round(float(sureness[enough]) + 0.0005, 3))

    known = np.isfinite(complaints) & np.isfinite(readings.complaint)
    if opinions.complaint is None or len(set(complaints[known])) < 2:
        return blend
    odds = [np.outer(each[known], [0, 1]) for each in (readings.complaint, opinions.complaint)]
    flags = fit_blend(odds, complaints[known].astype(int), np.ones(known.sum()), offsets=True)
    return replace(
        blend,
        complaint_margin=COMPLAINT_MARGIN,
        complaint_cnn_scale=round(float(flags.scales[0]), 3),
        complaint_transformer_scale=round(float(flags.scales[1]), 3),
        complaint_offset=round(float(flags.offsets[1] - flags.offsets[0]), 3),
    )

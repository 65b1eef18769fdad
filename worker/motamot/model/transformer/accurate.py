"""Builds the accurate model: the default bundle, our adapters, and pretrained weights."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from motamot.model import bundle
from motamot.model.classifier import Classifier
from motamot.model.folder import check_destination
from motamot.model.transformer.build import BuildSettings, Report, add_second_opinion
from motamot.model.transformer.hub import PinnedModel, fetch_pinned
from motamot.model.transformer.sources import Adapted


class AccurateSettings(BuildSettings, frozen=True, kw_only=True):
    """The settings.json beside the adapters."""

    base: PinnedModel


def build_accurate(out: Path, say: Callable[[str], None], report: Report) -> Classifier:
    stated = (bundle.ACCURATE_PARTS / bundle.BUILD_SETTINGS).read_bytes()
    settings = msgspec.json.decode(stated, type=AccurateSettings)
    check_destination(out)
    source = Adapted(fetch_pinned(settings.base, say), bundle.ACCURATE_PARTS / bundle.ADAPTERS)
    say("Building the bundle")
    return add_second_opinion(bundle.DEFAULT_BUNDLE, source, settings, out, report=report)

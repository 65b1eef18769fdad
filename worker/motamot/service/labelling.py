"""Labels the loop's batches with the model and subjects of the moment, in bounded steps of time."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from motamot.kafka.batch import Batch
from motamot.labeller import Labelled, Labeller
from motamot.model.predictions import Predictions
from motamot.monitoring.monitor import Monitor
from motamot.records.outcomes import Reject
from motamot.service.swap import ModelFolder, SubjectsFile

log = logging.getLogger(__name__)

# What a model with a `batch_limit` may take over one post.
WORST_SECONDS_A_POST = 0.25


class Labelling:
    """No step takes much over `seconds`, even on the first batch of a slow model."""

    def __init__(
        self,
        labeller: Labeller,
        model: ModelFolder,
        subjects: SubjectsFile | None,
        monitor: Monitor,
        seconds: float,
    ) -> None:
        self.labeller, self._model, self._subjects = labeller, model, subjects
        self._monitor = monitor
        self._most_posts = max(int(seconds / WORST_SECONDS_A_POST), 1)
        # Until a batch has shown otherwise, a record may be a page of any length.
        self._records_a_post = 0.0
        self.refresh()

    def refresh(self) -> int:
        """Take up the latest model and subjects. Returns the most records for one batch."""
        self._classifier = self._model.current
        if self._subjects and (subjects := self._subjects.current) is not self.labeller.subjects:
            self.labeller.subjects = subjects
            self._monitor.set_subjects(subjects.names)
        if not (limit := self._classifier.batch_limit):
            self._step = sys.maxsize
            return sys.maxsize
        self._step = min(limit, self._most_posts)
        return max(int(self._step * self._records_a_post), 1)

    def label(self, batch: Batch, rejects: list[Reject], pause: Callable[[], None]) -> Labelled:
        """`rejects` are records to leave unlabelled. `pause` is called between steps."""
        left_out = {reject.index for reject in rejects}
        values = batch.values
        if left_out:
            values = [None if at in left_out else value for at, value in enumerate(values)]
        posts = self.labeller.decode(values, batch.place, batch.headers)
        self._records_a_post = len(batch) / max(len(posts.ids), len(batch))
        steps: list[Labelled] = []
        for part in posts.slices(self._step):
            if steps or (left_out and self._classifier.batch_limit):
                pause()
            steps.append(self.labeller.label_posts(self._classifier, part))
        for warning in self.labeller.warnings():
            log.warning("%s", warning)
        labelled = _joined(steps)
        if left_out:
            notices = [notice for notice in labelled.notices if notice.index not in left_out]
            labelled = replace(
                labelled, notices=notices, rejects=sorted(labelled.rejects + rejects)
            )
        return labelled


def _joined(steps: Sequence[Labelled]) -> Labelled:
    if len(steps) == 1:
        return steps[0]
    return replace(
        steps[0],
        results=list(chain.from_iterable(step.results for step in steps)),
        unencoded=list(chain.from_iterable(step.unencoded for step in steps)),
        ids=list(chain.from_iterable(step.ids for step in steps)),
        origins=list(chain.from_iterable(step.origins for step in steps)),
        predictions=Predictions.join([step.predictions for step in steps]),
        subjects=sum((Counter(step.subjects) for step in steps), Counter()),
        subject_complaints=sum((Counter(step.subject_complaints) for step in steps), Counter()),
        seconds={stage: sum(step.seconds[stage] for step in steps) for stage in steps[0].seconds},
    )

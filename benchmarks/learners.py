"""Compare classifiers on the default method's features.

python benchmarks/learners.py TRAIN... TEST
"""

import sys

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from stripescan.core.progress import silent
from stripescan.recognizer.points.judge import Judge, both_ways
from stripescan.recognizer.points.landmarks import spread_landmarks
from stripescan.recognizer.points.settings import PointsSettings
from stripescan.recognizer.points.training import fit_samples, sample_of
from stripescan.workflows.data import Joined


def learners(*paths: str) -> None:
    """Accuracy with no answer withheld, on the scans that show something."""
    train, test = (
        [sample for sample in map(sample_of, Joined(some)) if sample.shape]
        for some in (paths[:-1], paths[-1:])
    )
    marks = spread_landmarks()
    (known, labels), (unseen, truth) = (
        (both_ways([e.shape.cloud for e in some], marks), np.array([e.label for e in some]))
        for some in (train, test)
    )
    names = np.unique(labels)
    judge = Judge.restore(fit_samples(train, PointsSettings(), 0, silent), len(names))
    print(f"ours: {np.mean(names[judge.verdicts(unseen).scores.argmax(axis=1)] == truth):.1%}")
    for learner in (
        KNeighborsClassifier(3),
        LogisticRegression(C=0.1, max_iter=300),
        ExtraTreesClassifier(random_state=0),
        HistGradientBoostingClassifier(max_iter=60, max_features=0.1, max_bins=31, random_state=0),
        SVC(C=10),
    ):
        learner.fit(known.reshape(2 * len(known), -1), labels.repeat(2))
        print(f"{type(learner).__name__}: {learner.score(unseen[:, 0], truth):.1%}", flush=True)


if __name__ == "__main__":
    learners(*sys.argv[1:])

"""Compare classifiers on the default method's features.

python benchmarks/learners.py TRAIN... TEST
"""

import sys

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from stripescan.recognizer import Recognizer
from stripescan.recognizer.points.judge import Judge, both_ways
from stripescan.recognizer.points.sightings import sightings
from stripescan.workflows.data import Joined


def described(data: Joined, judge: Judge) -> tuple[np.ndarray, np.ndarray]:
    """The features and the label of each scan that shows something."""
    found = sightings(data, lambda cloud, example: (cloud, example.label)).things
    clouds, labels = zip(*found, strict=True)
    return both_ways(clouds, judge.landmarks), np.array(labels)


def learners(*paths: str) -> None:
    """Accuracy with no answer withheld, on the scans that show something."""
    train, test = Joined(paths[:-1]), Joined(paths[-1:])
    model = Recognizer.train(train)
    names, judge = np.array(model.labels), Judge.restore(model.arrays, len(model.labels))
    (known, labels), (unseen, truth) = described(train, judge), described(test, judge)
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

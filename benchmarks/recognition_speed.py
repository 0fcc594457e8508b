"""Time the recognizer, and compare classifiers on the default method's features.

python benchmarks/recognition_speed.py viterbi
python benchmarks/recognition_speed.py classify MODEL DATASET
python benchmarks/recognition_speed.py train MODEL DATASET...
python benchmarks/recognition_speed.py learners TRAIN... TEST
"""

import sys
import time
import timeit
from itertools import islice

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from stripescan.core.progress import silent
from stripescan.recognizer import Recognizer
from stripescan.recognizer.hmm import Chains
from stripescan.recognizer.points.judge import Judge, both_ways
from stripescan.recognizer.points.landmarks import spread_landmarks
from stripescan.recognizer.points.settings import PointsSettings
from stripescan.recognizer.points.training import fit_samples, sample_of
from stripescan.workflows.data import open_data
from stripescan.workflows.training import Joined


def viterbi() -> None:
    rng = np.random.default_rng(0)
    sequences = [rng.integers(42, size=rng.integers(20, 33)) for _ in range(2000)]
    chains = Chains.fit([sequences[n::20] for n in range(4)], 42, 3, 2)
    peers = [chains.peer(n) for n in range(4)]
    start = time.perf_counter()
    theirs = [[peer.decode(each[:, None])[0] for peer in peers] for each in sequences]
    loop = time.perf_counter() - start
    batch = min(timeit.repeat(lambda: chains.viterbi(sequences), number=1, repeat=5))
    difference = np.abs(chains.viterbi(sequences) - theirs).max()
    print(f"decode {loop:.2f} s, ours {batch:.4f} s: {loop / batch:.0f}×; within {difference:.0e}")


def classify(model: str, data: str) -> None:
    recognizer = Recognizer.load(model)
    readings = [each.reading for each in islice(open_data(data), 280)]
    passes = timeit.repeat(lambda: list(map(recognizer.classify, readings)), number=1, repeat=3)
    print(f"{1000 * min(passes) / len(readings):.2f} ms a reading")


def train(model: str, *paths: str) -> None:
    """A second thread makes the variants, so two idle cores take as long as the busier thread."""
    whole, own = time.process_time(), time.thread_time()
    Recognizer.train(Joined(paths)).save(model)
    whole, own = time.process_time() - whole, time.thread_time() - own
    print(f"{whole:.0f} s of CPU time, of which {own:.0f} s in the main thread")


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
    jobs = {job.__name__: job for job in (viterbi, classify, train, learners)}
    jobs[sys.argv[1]](*sys.argv[2:])

"""Compare every method for scans on the same data, as the table of docs/methods.md.

    python benchmarks/methods.py --train TRAIN... --test TEST... [--methods NAME...]

Times are of one core's CPU, from stripes that are already extracted, without compiling.
"""

import argparse
import time
from itertools import islice

from threadpoolctl import threadpool_limits

from stripescan.core.errors import InputError
from stripescan.recognizer import Recognizer
from stripescan.recognizer.catalogue import methods_for
from stripescan.recognizer.example import Example
from stripescan.workflows.data import Joined
from stripescan.workflows.evaluation import evaluate

WARM_UP = 2  # scans, which are enough to compile everything


def compare(method: str, train: list[Example], test: list[Example]) -> str:
    """One row of the table."""
    Recognizer.train(train[:WARM_UP], method).classify(test[0].reading)
    start = time.process_time()
    model = Recognizer.train(train, method)
    trained = time.process_time()
    scores = evaluate(model, test)
    each = 1000 * (time.process_time() - trained) / scores.count
    cells = 100 * scores.accuracy, 100 * min(scores.per_label.values()), trained - start, each
    return " | ".join(f"{cell:.1f}" for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", nargs="+", required=True)
    parser.add_argument("--test", nargs="+", required=True)
    parser.add_argument("--methods", nargs="+", default=methods_for("scans"))
    parser.add_argument("--most", nargs=2, type=int, default=[5600, 2000], help="scans of each")
    options = parser.parse_args()
    pairs = zip((options.train, options.test), options.most, strict=True)
    train, test = (list(islice(Joined(paths), most)) for paths, most in pairs)
    print(f"{len(train)} scans to train on, and {len(test)} to test on\n")
    print("| Method | Right, % | Worst label, % | Training, s | ms a scan |\n|---|---|---|---|---|")
    for method in options.methods:
        try:
            row = compare(method, train, test)
        except InputError as error:
            row = f"{error} | | |"
        print(f"| `{method}` | {row} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""VARIANT OUTPUT FUNCTION WORD...: render a frame with each number of samples on standard input.

The function, of `test_against_mitsuba.py`, describes the scene from the words.
"""

import runpy
import sys
import time
from pathlib import Path

import drjit
import mitsuba
import numpy as np

variant, output, function, *words = sys.argv[1:]
mitsuba.set_variant(variant)
mitsuba.logger().clear_appenders()  # its progress bar would go among the answers
drjit.set_thread_count(1)
test = runpy.run_path(str(Path(__file__).parents[3] / "tests/peers/test_against_mitsuba.py"))
scene = mitsuba.load_dict(test[function](*words))
for seed, samples in enumerate(sys.stdin):
    start = time.process_time()
    frame = np.array(mitsuba.render(scene, spp=int(samples), seed=seed))
    seconds = time.process_time() - start
    np.save(output, frame[..., 0])
    print(seconds, flush=True)

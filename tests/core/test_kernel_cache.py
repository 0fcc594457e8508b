import os
import subprocess
import sys

HEAD = "from stripescan.core.kernels import kernel\n"


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls(tmp_path):
    folder = tmp_path / "stripescan"  # the namespace takes in any folder of this name
    folder.mkdir()
    caller = "from .callee import step\n@kernel\ndef twice(x):\n    return step(step(x))\n"
    (folder / "caller.py").write_text(HEAD + caller)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    answers = []
    for size in (1, 100):
        (folder / "callee.py").write_text(f"{HEAD}@kernel\ndef step(x):\n    return x + {size}\n")
        program = [sys.executable, "-c", "from stripescan.caller import twice; print(twice(0))"]
        answers.append(int(subprocess.check_output(program, env=os.environ | {"PYTHONPATH": path})))
    assert answers == [2, 200]

"""Running a stored network with ONNX Runtime."""

from typing import Any

import numpy as np

from ...core.errors import InputError


class Network:
    """An ONNX graph of one input, on one thread."""

    def __init__(self, name: str, graph: np.ndarray) -> None:
        import onnxruntime

        self._name, options = name, onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        try:
            self._session = onnxruntime.InferenceSession(
                graph.tobytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors share no narrower class
            raise InputError(f"{name} is not a sound ONNX graph ({error!s:.80})") from None

    def __call__(self, batch: np.ndarray) -> list[Any]:
        try:
            return list(self._session.run(None, {"input": batch}))
        except Exception as error:
            raise InputError(f"{self._name} does not fit the model ({error!s:.80})") from None

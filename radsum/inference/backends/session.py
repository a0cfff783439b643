"""Runs one ONNX graph: on CUDA where `onnxruntime-gpu` finds a GPU, and otherwise on the CPU."""

import os
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class Session:
    """Several threads may run it at once. It starts none of its own, so none spins."""

    def __init__(self, path: Path) -> None:
        # It reports usage unless told before its import, and a bundle may run without radsum.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each shape of input.
        providers = [
            name for name in (_CUDA, _CPU) if name in onnxruntime.get_available_providers()
        ]
        self._session = onnxruntime.InferenceSession(path, options, providers)
        self._device = "cuda" if _CUDA in self._session.get_providers() else "cpu"
        self._outputs = [item.name for item in self._session.get_outputs()]
        self._tensor = onnxruntime.OrtValue.ortvalue_from_numpy

    def to_device(self, array: NDArray[Any]) -> Any:
        """For an input that many runs take."""
        return self._tensor(np.ascontiguousarray(array), self._device)

    def run(self, inputs: Mapping[str, Any], on_device: Container[str] = ()) -> dict[str, Any]:
        """Outputs named in `on_device` stay there, for a later run. The others are arrays."""
        binding = self._session.io_binding()
        for name, value in inputs.items():
            is_array = isinstance(value, np.ndarray)
            (binding.bind_cpu_input if is_array else binding.bind_ortvalue_input)(name, value)
        for name in self._outputs:
            binding.bind_output(name, self._device if name in on_device else "cpu")
        self._session.run_with_iobinding(binding)
        outputs = zip(self._outputs, binding.get_outputs(), strict=True)
        return {name: value if name in on_device else value.numpy() for name, value in outputs}

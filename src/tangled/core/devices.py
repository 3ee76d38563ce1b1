"""Where networks and exact anneals run. Naming the CPU does not load torch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError


def checked_device(device: object) -> str:
    """`cpu`, `cuda` or `cuda:N`, if this machine has it."""
    name = str(device).strip().lower()
    if not (match := re.fullmatch(r"cpu|cuda(?::([0-9]{1,3}))?", name)):
        raise TangledError(f"unknown device {device!r}: choose cpu, cuda or cuda:N")
    if name != "cpu":
        import torch

        if int(match[1] or 0) >= torch.cuda.device_count():
            cause = "finds no such GPU" if torch.version.cuda else "is built without CUDA"
            raise TangledError(
                f"the device {name} is not available, since torch {torch.__version__} {cause}: use "
                "--device cpu, or a CUDA build of torch on a machine with that GPU"
            )
    return name


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Sums split over threads round differently, and workers already fill the cores."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def as_arrays(tensors: dict[str, Any]) -> Arrays:
    """Copies of torch's tensors, from any device."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}

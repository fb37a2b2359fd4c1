"""Choosing the GPU."""

from importlib import import_module

from ..errors import InputError
from ..extras import require_extra

CPU = -1


def use_device(gpu_id: int) -> None:
    """Make the pipelines that are built or loaded from now on run on that GPU."""
    if gpu_id == CPU:
        return
    import spacy
    import torch

    count = torch.cuda.device_count()
    if not 0 <= gpu_id < count:
        if count:
            cause = f"this machine's are numbered 0 to {count - 1}"
        elif torch.backends.cuda.is_built():
            cause = "PyTorch finds no NVIDIA GPU or no driver for it"
        else:
            cause = "this build of PyTorch has no CUDA"
        raise InputError(f"There is no GPU {gpu_id}: {cause}. Without --gpu-id, the CPU is used.")
    require_extra("gpu", "--gpu-id")
    try:
        # Thinc takes any failure here to mean that CuPy is not installed.
        import_module("cupy.cublas")
    except ImportError:
        raise InputError(
            "CuPy is installed, but can't load cuBLAS. It needs version 14, built for CUDA "
            f"{torch.version.cuda}, and so NumPy 2: install it without the umls extra."
        ) from None
    try:
        spacy.require_gpu(gpu_id)
    except ValueError:
        raise InputError(
            f"CuPy can't use GPU {gpu_id}. Install its build for CUDA {torch.version.cuda}."
        ) from None

"""Which number formats this machine computes in quickly."""

import torch


def has_bfloat16() -> bool:
    """Without these instructions bf16 is emulated, and slower than fp32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # The second is false where ONEDNN_MAX_CPU_ISA=AVX2 forbids what the processor has.
    return bool(
        torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )

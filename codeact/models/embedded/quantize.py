"""A child process that rewrites a GGUF file as Q4_K_M: python quantize.py SOURCE TARGET.

llama.cpp logs to stderr and cannot be interrupted, so it does not run in codeact's own process.
"""

import ctypes
import os
import signal
import sys

import llama_cpp


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    options.allow_requantize = True
    source, target = map(os.fsencode, sys.argv[1:])
    sys.exit(llama_cpp.llama_model_quantize(source, target, ctypes.pointer(options)))


if __name__ == "__main__":
    main()

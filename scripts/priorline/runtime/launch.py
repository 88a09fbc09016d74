"""Start a step: python -m priorline.runtime.launch STEP.py [OPTION…]"""

import gc
import os
import runpy
import sys

if __name__ == "__main__":
    # Importing pandas and scipy makes no garbage, and looking for some takes a sixth of a small job.
    gc.set_threshold(200_000)
    del sys.argv[0]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except KeyboardInterrupt:
        os._exit(130)

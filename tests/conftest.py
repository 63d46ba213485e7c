import multiprocessing
import os

# Two test workers share the cores; BLAS threads would compete with them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Nothing may rely on fork, which Windows lacks.
multiprocessing.set_start_method("spawn", force=True)

from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

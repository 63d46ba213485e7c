import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from bnp_core.parallel import parallel_map


def count_blas_threads(_=None):
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_blas_has_one_thread_inside_nested_maps_and_its_own_again_afterwards():
    with threadpool_limits(2):
        before = count_blas_threads()
        inside = parallel_map(lambda _: parallel_map(count_blas_threads, range(3), 2), range(4), 2)
        assert np.array_equal(inside, np.ones((4, 3)))
        assert count_blas_threads() == before

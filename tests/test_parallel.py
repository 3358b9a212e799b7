import os
import sys
import time

import pytest

from p2pagent.parallel import THREADS, in_parallel, when_idle


def test_results_come_in_order_and_parts_are_read_only_a_little_ahead():
    read = []

    def slower_if_odd(number):
        time.sleep(0.002 * (number % 2))
        return number

    results = in_parallel(slower_if_odd, (read.append(number) or number for number in range(30)))
    assert next(results) == 0
    assert len(read) <= THREADS + 1
    assert list(results) == list(range(1, 30))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has an idle class for threads")
def test_idle_work_leaves_the_callers_priority_alone():
    before = os.sched_getscheduler(0)
    assert when_idle(lambda: os.sched_getscheduler(0)) == os.SCHED_IDLE
    assert os.sched_getscheduler(0) == before

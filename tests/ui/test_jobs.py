import threading

from milviz.runtime.progress import report
from milviz.ui.server.jobs import Job


def test_a_job_keeps_what_is_done_and_goes_on():
    reached, go_on = threading.Event(), threading.Event()

    def work(done):
        for number in range(len(done), 4):
            if number == 2:
                reached.set()
                go_on.wait()
            report("Counting", number / 4)
            yield number, number

    job = Job(work)
    job.start()
    reached.wait()
    job.stop()
    go_on.set()
    assert list(job.results) == [0, 1] and not job.running
    job.start()
    job.wait(30)
    assert list(job.results) == [0, 1, 2, 3] and job.finished

"""Starts the worker, and waits for its answer no longer than the deadline.

A late worker is left to finish, so that an index that it was building is there for the next prompt.
"""

import os
import select
import sys
import time


def run_worker(argv: list[str], deadline: float) -> tuple[bytes, bytes]:
    """The worker's answer, which is empty if it had nothing to say, and its warnings."""
    run = _forked if hasattr(os, "fork") else _spawned
    answer, log, ended = run(argv, deadline, os.getppid())
    if answer.endswith(b"\n"):
        return answer.lstrip(), log
    from memory_protocol._agents.hook.replies import failure

    if ended:
        return failure("the hook crashed; the agent's debug log shows why"), log
    return failure(
        f"no answer within {deadline:g} s. The store is busy or unreachable, or is being indexed "
        "and will be ready for a later prompt"
    ), log


def _forked(argv: list[str], deadline: float, host_pid: int) -> tuple[bytes, bytes, bool]:
    end = time.monotonic() + deadline
    (answers, answer_end), (logs, log_end) = os.pipe(), os.pipe()
    if not (worker := os.fork()):
        try:
            os.setsid()
            # The host waits for whoever holds its pipes, so the worker must not.
            os.dup2(answer_end, 1)
            os.dup2(log_end, 2)
            os.closerange(3, max(answers, answer_end, logs, log_end) + 1)
            from memory_protocol._agents.hook.worker import work

            work(argv, host_pid)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(0)
    os.close(answer_end)
    os.close(log_end)
    received, open_pipes = {answers: b"", logs: b""}, [answers, logs]
    while answers in open_pipes and (left := end - time.monotonic()) > 0:
        for pipe in select.select(open_pipes, (), (), left)[0]:
            received[pipe] += (chunk := os.read(pipe, 1 << 16))
            if not chunk:
                open_pipes.remove(pipe)
    os.close(answers)
    os.close(logs)
    if ended := answers not in open_pipes:
        os.waitpid(worker, 0)
    return received[answers], received[logs], ended


def _spawned(argv: list[str], deadline: float, host_pid: int) -> tuple[bytes, bytes, bool]:
    """Where there is no fork, at the price of starting Python twice."""
    import subprocess

    module = "memory_protocol._agents.hook.worker"
    command = [sys.executable, "-P", "-m", module, str(host_pid), *argv]
    worker = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        return (*worker.communicate(timeout=deadline), True)
    except subprocess.TimeoutExpired:
        return b"", b"", False

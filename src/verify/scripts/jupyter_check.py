from harness import MARK, Failure, attempt, report, summary, use_scratch_folder

import contextlib
import json
import os
import queue
import re
import signal
import sys
import traceback
from typing import Any, Dict, Iterator

START_SECONDS = 120
WHICH_PYTHON = "import json, sys; print(json.dumps([sys.executable, sys.prefix]))"
COLOURS = re.compile(r"\x1b\[[0-9;]*m")


class Stop:
    """A signal is only noted, and acted on between waits, where the kernel can be ended."""

    def __init__(self) -> None:
        self.number = 0
        for name in ("SIGHUP", "SIGBREAK", "SIGINT", "SIGTERM"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self.note)

    def note(self, number: int, _frame: object) -> None:
        self.number = number

    def obey(self) -> None:
        if self.number:
            sys.exit(128 + self.number)


class Kernel:
    def __init__(self, manager: Any, client: Any, stop: Stop) -> None:
        self.manager, self.client, self.stop = manager, client, stop

    def confirm_alive(self, when: str) -> None:
        self.stop.obey()
        if not self.manager.is_alive():
            raise Failure("the kernel died " + when)

    def wait_until_ready(self) -> None:
        for _ in range(START_SECONDS):
            try:
                self.client.wait_for_ready(timeout=1)
                return
            except RuntimeError:
                pass
            self.confirm_alive("as it started")
        raise Failure("the kernel did not answer in {} s".format(START_SECONDS))

    def next_message(self) -> Any:
        while True:
            self.stop.obey()
            with contextlib.suppress(queue.Empty):
                return self.client.get_iopub_msg(timeout=0.25)
            self.confirm_alive("while it ran the check")

    def run(self, code: str) -> Iterator[str]:
        """Runs a cell, and gives the lines of its standard output as they come."""
        request = self.client.execute(code, store_history=False, allow_stdin=False)
        unfinished = ""
        while True:
            message = self.next_message()
            kind, content = message["msg_type"], message["content"]
            if kind == "stream" and content["name"] == "stderr":
                sys.stderr.write(content["text"])
            elif message["parent_header"].get("msg_id") != request:
                continue
            elif kind == "stream":
                *lines, unfinished = (unfinished + content["text"]).split("\n")
                yield from lines
            elif kind == "error":
                print(COLOURS.sub("", "\n".join(content["traceback"])), file=sys.stderr)
                raise Failure("{ename}: {evalue}".format(**content))
            elif kind == "status" and content["execution_state"] == "idle":
                return


@contextlib.contextmanager
def started_kernel(folder: str, stop: Stop) -> Iterator[Kernel]:
    from jupyter_client import KernelManager
    from jupyter_client.kernelspec import KernelSpec, KernelSpecManager

    # Asked for a "python3" that it cannot find, Jupyter would make one up.
    KernelSpec.from_resource_dir(folder)
    parent, name = os.path.split(os.path.abspath(folder))
    specs = KernelSpecManager(kernel_dirs=[parent])
    manager = KernelManager(kernel_name=name, kernel_spec_manager=specs)
    # A kernel that gathers its libraries' output itself loses their last words in a crash.
    arguments = ["--IPKernelApp.capture_fd_output=False"]
    with contextlib.ExitStack() as ending:
        manager.start_kernel(extra_arguments=arguments, stdout=sys.stderr)
        ending.callback(manager.shutdown_kernel, now=True)
        client = manager.client()
        client.start_channels(hb=False)
        ending.callback(client.stop_channels)
        kernel = Kernel(manager, client, stop)
        kernel.wait_until_ready()
        yield kernel


def check_interpreter(folder: str, stop: Stop) -> Dict[str, Any]:
    with started_kernel(folder, stop) as kernel:
        python, prefix = json.loads(list(kernel.run(WHICH_PYTHON))[-1])
    if len({os.path.normcase(os.path.realpath(each)) for each in (prefix, sys.prefix)}) > 1:
        raise Failure("the kernel runs {}, not {}".format(python, sys.executable))
    return {"detail": "the kernel answers, and runs " + python}


def relay(folder: str, depth: str, program: str, stop: Stop) -> None:
    """Each program gets a new kernel, so that no framework meets the libraries of another."""
    running = None
    cell = "import sys; sys.argv[1:] = [{!r}]; exec({!r})".format(depth, program)
    try:
        with started_kernel(folder, stop) as kernel:
            for line in kernel.run(cell):
                _, marked, text = line.partition(MARK)
                message = json.loads(text) if marked else {}
                for key in message.keys() & {"begin", "check"}:
                    message[key] = "jupyter." + message[key]
                    running = message.get("begin")
                    report(message)
    except Exception as error:
        if not isinstance(error, Failure):
            traceback.print_exc()
        if not running:
            running = "jupyter.kernel"
            report({"begin": running})
        report({"check": running, "status": "fail", "detail": summary(error)})


def check_jupyter(folder: str, depth: str, *variables: str) -> None:
    programs = [os.environ.pop(name) for name in variables]
    stop = Stop()
    use_scratch_folder("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "XDG_CACHE_HOME")
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if attempt("jupyter", lambda: check_interpreter(folder, stop)):
        for program in programs:
            relay(folder, depth, program, stop)
    report({"end": True})


check_jupyter(*sys.argv[1:])

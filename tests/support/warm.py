"""Processes that start in milliseconds, forked from one that has imported everything.

A new interpreter spends about five seconds on the imports of a server.
"""

import functools
import gc
import multiprocessing
import os
import sys

from algorank import processes

PRELOADED = [
    "pytest",  # each child imports its parent's main script
    "algorank.cli",
    "algorank.server.serve",
    "algorank.jobs.work",
    "algorank.advisor",
    "algorank.runner.automl.search",
    __name__,
]


def start(target, *args, environment, daemon=False):
    processes.start_fork_server(PRELOADED)
    context = multiprocessing.get_context("forkserver")
    process = context.Process(target=_run, args=(environment, target, *args), daemon=daemon)
    process.start()
    return process


def start_command(arguments, environment, folder, stdout, stderr):
    """`algorank ARGUMENTS` in a process of its own, with its output in those files."""
    return start(_command, arguments, folder, stdout, stderr, environment=environment)


def start_child(args, environment, _how):
    """Stands in for `processes._start`."""
    return start(processes._serve, *args, environment=os.environ | environment, daemon=True)


def _run(environment, target, *args):
    gc.freeze()  # or the first collection would copy every page
    os.environ.clear()
    os.environ.update(environment)
    target(*args)


def _command(arguments, folder, stdout, stderr):
    from algorank.cli import main

    os.chdir(folder)
    append = functools.partial(os.open, flags=os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(append(stdout), 1)
    os.dup2(append(stderr), 2)
    sys.argv = ["algorank", *arguments]
    main()

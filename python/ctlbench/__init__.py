"""Serve a Python agent or a Gymnasium task to ctlbench.

    ctlbench run --agent 'exec:python my_agent.py' ...         # ends in serve_agent(MyAgent) or serve_loop(train)
    ctlbench run --env 'exec:python -m ctlbench Acrobot-v1' ...

make, load and Controller bring ctlbench's tasks, results and trained controllers into Python.

This module needs Python 3.9, and other packages only for the features that use them; `ctlbench python` prints it as one file. Apache-2.0.
"""

from ._agent import serve_agent
from ._controller import Controller
from ._cost import Cost
from ._gymnasium import serve_gymnasium
from ._loop import serve_loop
from ._make import make, make_vec
from ._register import _register_with_gymnasium
from ._results import Results, load
from ._settings import Setting
from ._task import serve_task
from ._types import Agent, Space, Spec, Task, Trajectory, Transition, UnsupportedError

__all__ = [
    "Agent",
    "Controller",
    "Cost",
    "Results",
    "Setting",
    "Space",
    "Spec",
    "Task",
    "Trajectory",
    "Transition",
    "UnsupportedError",
    "load",
    "make",
    "make_vec",
    "serve_agent",
    "serve_gymnasium",
    "serve_loop",
    "serve_task",
]

_register_with_gymnasium()

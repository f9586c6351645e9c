"""Finds the program conform, runs it, and decodes its JSON response."""

from __future__ import annotations

import contextlib
import functools
import json
import math
import os
import shutil
import subprocess
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process_tree import POLL_INTERVAL_SECONDS
from .serving import Json

PROGRAM_NAMES = ("conform", "conform.exe")


class Error(ValueError):
    """The input is invalid, or conform could not run.

    kind and options are those of the error in docs/query.md; options holds only the names.
    """

    def __init__(self, message: str, kind: str = "invalid_request", options: Sequence[str] = ()):
        super().__init__(message)
        self.kind = kind
        self.options = tuple(options)


class Cancelled(Exception):
    """The should_cancel callback of run_command returned True."""


@dataclass(frozen=True)
class Response:
    """A response without an error. text refers to options as Python keywords."""

    verdict: str
    text: str
    result: Json


@functools.cache
def find_program() -> str:
    """Returns the path of conform."""
    if "MDPCONFORM_PROGRAM" in os.environ:
        return os.environ["MDPCONFORM_PROGRAM"]
    import importlib.metadata  # slow to import, and not needed to serve a solver

    # The wheel's program takes precedence over PATH, since its environment may not be activated.
    # `pip install --target` puts the program beside the package, but records another path.
    for name in PROGRAM_NAMES:
        for directory in ("bin", "Scripts"):
            if (path := Path(__file__).parent.parent / directory / name).is_file():
                return str(path)
    for distribution in importlib.metadata.distributions(name="mdpconform"):
        for file in distribution.files or []:
            if file.name in PROGRAM_NAMES and os.path.isfile(file.locate()):
                return str(file.locate())
    program_path = shutil.which("conform")
    if program_path is None:
        message = (
            "the program conform was not found on PATH; install the package mdpconform with pip"
        )
        raise Error(message, "cannot_run")
    return program_path


def format_flags(**options: object) -> list[str]:
    """Returns a flag for each of options that is not None."""
    return [f"--{name}={value}" for name, value in options.items() if value is not None]


def send_query(request: Json) -> Response:
    """Runs `conform query` on request, in which None selects a default."""
    members = {key: value for key, value in request.items() if value is not None}
    for key, value in members.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise Error(f"{key} is {value}, expected a finite number", options=[key])
    request_json = json.dumps({**members, "syntax": "keywords"}, default=_convert_number)
    return run_command(["query"], request_json=request_json)


def _convert_number(number: Any) -> Any:
    """Converts an array to a list, and a scalar through str: numpy.float32(0.9) becomes 0.9."""
    if getattr(number, "ndim", 0) > 0:
        return number.tolist()
    try:
        return float(str(number))
    except ValueError:
        raise Error(f"expected a number or a string, but found {number!r}") from None


def run_command(
    arguments: Sequence[str],
    environment: Mapping[str, str] | None = None,
    should_cancel: Callable[[], bool] | None = None,
    request_json: str = "",
) -> Response:
    """Runs conform with arguments that make it write a response, and request_json as its stdin.

    Each note of the response becomes a warning, and its error is raised as Error.
    """
    with subprocess.Popen(
        [find_program(), *arguments],
        stdin=subprocess.PIPE if request_json else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env={**os.environ, **(environment or {})},
    ) as process:
        try:
            if should_cancel is None:
                stdout, stderr = process.communicate(request_json or None)
            else:
                stdout, stderr = _poll_output(process, should_cancel)
        except BaseException:
            process.terminate()  # conform then stops its solver and removes its temporary files
            process.communicate()
            raise
    try:
        response = json.loads(stdout)
    except ValueError:  # conform crashed or was killed
        message = f"conform exited with status {process.returncode}\n{stderr}"
        raise Error(message.strip(), "cannot_run") from None
    for note in response["notes"]:
        warnings.warn(note, stacklevel=4)
    if error := response.get("error"):
        raise Error(
            error["message"], error["kind"], [option["name"] for option in error["options"]]
        )
    return Response(response["verdict"], response["text"], response["result"])


def _poll_output(
    process: subprocess.Popen[str], should_cancel: Callable[[], bool]
) -> tuple[str, str]:
    """Returns the stdout and stderr of process. Raises Cancelled once should_cancel is true."""
    while not should_cancel():
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=POLL_INTERVAL_SECONDS)
    raise Cancelled

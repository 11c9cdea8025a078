"""moto's server, corrected where it differs from AWS in ways that the tests would meet."""

import sys
from collections.abc import Callable
from typing import Any

from moto.awslambda.models import LambdaFunction
from moto.ecs.models import Container
from moto.iam.access_control import IAMRequestBase
from moto.moto_api import state_manager
from moto.server import main


def after(cls: type, method: str) -> Callable[[Callable[[Any], None]], None]:
    """Has the decorated function correct an object after each call of that method."""
    original = getattr(cls, method)

    def install(correct: Callable[[Any], None]) -> None:
        def corrected(self: object, *args: object, **kwargs: object) -> object:
            result = original(self, *args, **kwargs)
            correct(self)
            return result

        setattr(cls, method, corrected)

    return install


@after(Container, "__init__")
def sizes_are_text(container: Any) -> None:
    """A task's containers give these as strings, and the Rust SDK takes nothing else."""
    container.cpu, container.memory = str(container.cpu), str(container.memory)


@after(IAMRequestBase, "__init__")
def a_get_has_no_payload(request: Any) -> None:
    """moto would hash the query or the headers in its place, and refuse every signature."""
    if request._method == "GET":
        request._data = {}


@after(LambdaFunction, "set_version")
def a_version_keeps_its_code(function: Any) -> None:
    """It would share the function's, and so follow each later update."""
    function.code = dict(function.code)


# By default a task moves a step towards STOPPED each time that it is described.
state_manager.set_transition("ecs::task", {"progression": "manual", "times": sys.maxsize})
main()

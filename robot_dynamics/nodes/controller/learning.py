"""The services that arm, freeze and clear iterative learning."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from std_srvs.srv import Trigger

from robot_dynamics.errors import RobotDynamicsError

if TYPE_CHECKING:
    from robot_dynamics.nodes.controller.__main__ import ControllerNode


def serve_learning(node: ControllerNode) -> None:
    """Offer `~/arm_learning`, `~/freeze_learning` and `~/clear_learning`."""
    controller, learning = node.controller, node.controller.learning

    def answer(action: Callable[[], None], _: Any, response: Any) -> Any:
        try:
            with node.lock:
                action()
                response.success, response.message = True, f"learning is {learning.status}"
        except RobotDynamicsError as error:
            response.success, response.message = False, str(error)
        node.report_now()
        return response

    actions = {
        "arm": lambda: learning.arm(controller.setup.robot),
        "freeze": learning.freeze,
        "clear": learning.clear,
    }
    for verb, action in actions.items():
        node.create_service(Trigger, f"~/{verb}_learning", partial(answer, action))

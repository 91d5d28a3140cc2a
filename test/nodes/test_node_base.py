import os
import time
from signal import SIGINT, SIGTERM

import pytest

String = pytest.importorskip("std_msgs.msg").String


def talk(ros, parameters=None):
    """Start the probe, and return it with a way to ask it and its answers."""
    answers = ros.listen(String, "answers")
    # Under a profile, some versions of ROS print a warning of their own.
    probe = ros.start("probe_node", parameters, plain=True)
    questions = ros.publisher(String, "questions")

    def ask(text):
        def answered():
            questions.publish(String(data=text))
            return [a.data for a in answers if a.data.startswith(text)]

        return ros.until(answered, f"an answer to {text}")[0]

    ask("hello")
    return probe, ask, questions, answers


def farewell(ros, answers):
    ros.until(lambda: answers[-1].data == "final", "the final output")
    return [answer.data for answer in answers if not answer.data.startswith("hello")]


@pytest.mark.parametrize("number", [SIGINT, SIGTERM])
def test_a_signal_ends_a_node_cleanly_after_its_last_outputs(ros, number):
    probe, _, _, answers = talk(ros)
    assert probe.stop(number) == 0
    assert farewell(ros, answers) == ["last", "final"]
    assert probe.output == ""


def test_a_crash_in_the_hot_loop_still_sends_the_last_outputs(ros):
    probe, _, questions, answers = talk(ros)
    questions.publish(String(data="crash"))
    assert probe.wait() == 1
    assert farewell(ros, answers) == ["last", "final"]
    assert "ZeroDivisionError: on purpose" in probe.output


def test_a_live_parameter_changes_unless_its_value_is_bad(ros):
    _, ask, _, _ = talk(ros, {"gain": 100})
    assert ask("first") == "first 100.0"
    for name, value, reason in [
        ("gain", -1, "'gain' must be at least 0"),
        ("gain", "much", "'gain' takes a number"),
        ("gain", 13, "unlucky"),
        ("fixed", 2, "read-only"),
        ("use_sim_time", True, "when the node starts"),
    ]:
        result = ros.set_parameter("/probe", name, value)
        assert not result.successful and reason in result.reason
    assert ask("second") == "second 100.0"
    assert ros.set_parameter("/probe", "gain", 7).successful
    assert ask("third") == "third 7.0"


def test_a_slow_change_of_a_parameter_holds_up_neither_the_loop_nor_a_service(ros):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter
    from std_srvs.srv import Trigger

    _, ask, _, _ = talk(ros)
    setter = ros.node.create_client(SetParameters, "/probe/set_parameters")
    ros.until(setter.service_is_ready, "the parameters' service")
    slow = Parameter("gain", value=99).to_parameter_msg()
    change = setter.call_async(SetParameters.Request(parameters=[slow]))
    ros.until(lambda: ros.call(Trigger, "/probe/compiling").message == "True", "the change")
    assert ask("meanwhile") == "meanwhile 1.0" and not change.done()
    ros.call(Trigger, "/probe/finish")
    assert ros.result(change).results[0].successful and ask("after") == "after 99.0"


def test_a_misspelt_parameter_is_one_line_and_no_traceback(ros):
    probe = ros.run("--ros-args", "-p", "gian:=2", module="probe_node")
    assert probe.wait() == 2
    [line] = probe.output.splitlines()
    assert line.endswith("there is no parameter 'gian'. Did you mean 'gain'?")


def test_a_section_for_all_nodes_may_hold_others_parameters_and_a_near_miss_is_named(ros):
    probe, ask, _, _ = talk(ros, {"gain": 3, "update_rate": 500, "fixd": 2})
    assert ask("first") == "first 3.0"
    [line] = probe.output.splitlines()
    assert line.endswith("'probe' has no 'fixd', and ignores it. Is it 'fixed'?")


def test_a_timer_skips_the_periods_that_it_missed(ros):
    from robot_dynamics.nodes.runtime.hot_loop import HotLoop

    loop, calls, began = HotLoop(ros.context), [], time.monotonic()
    loop.every(0.01, lambda: calls.append(time.monotonic()))
    time.sleep(0.2)
    while len(calls) < 5:
        loop.turn()
    assert calls[-1] - began >= 0.23


def test_private_domains_differ_stay_on_loopback_and_leave_no_trace(monkeypatch):
    from robot_dynamics.nodes.bringup.private_domain import private_domain

    monkeypatch.setenv("ROS_DOMAIN_ID", "101")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    before = dict(os.environ)
    with private_domain() as first, private_domain() as second:
        assert first not in (101, second)
        assert os.environ["ROS_DOMAIN_ID"] == str(second)
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in os.environ
    assert os.environ == before

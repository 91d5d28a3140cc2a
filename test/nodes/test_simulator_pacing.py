"""When the simulator steps. Times are in ns."""

from robot_dynamics.nodes.simulator.pacing import LockStep, RealTime

MS = 10**6


def test_real_time_takes_one_step_a_period_and_catches_up_gradually_after_a_stall():
    pace = RealTime(MS, wall=500 * MS, steady=0)
    assert [pace.steps_due(now * MS // 2) for now in range(1, 7)] == [0, 1, 0, 1, 0, 1]
    steps = [pace.steps_due(now * MS) for now in range(44, 100)]
    assert max(steps) == 3
    assert pace.lag(99 * MS) <= MS
    assert pace.stamp == (503 + sum(steps)) * MS


def test_a_pause_goes_by_unsimulated_and_leaves_the_stamps_on_the_wall_clock():
    pace = RealTime(MS, wall=500 * MS, steady=0)
    pace.skip_to(70 * MS)
    assert (pace.steps_due(71 * MS), pace.stamp) == (1, 571 * MS)


def test_a_second_answer_to_a_repeated_state_is_not_taken_for_the_next():
    pace = LockStep(MS)
    first = pace.stamp
    assert pace.is_overdue(0)
    assert not pace.is_overdue(10 * MS)
    assert pace.accepts(first, 20 * MS)
    assert pace.may_publish
    assert not pace.accepts(first, 21 * MS)
    assert pace.accepts(None, 22 * MS)
    assert pace.may_publish
    assert pace.stamp == first + 2 * MS


def test_unmarked_answers_to_a_repeated_state_die_down_before_the_next_goes_out():
    pace = LockStep(MS)
    assert pace.is_overdue(0)
    assert pace.accepts(None, 60 * MS)
    assert not pace.may_publish
    assert not pace.accepts(None, 61 * MS)
    assert pace.is_overdue(200 * MS)
    assert pace.accepts(None, 201 * MS)
    assert pace.may_publish

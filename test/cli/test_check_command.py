import pytest
import robots

CHAIN = robots.chain(2)


@pytest.fixture
def check(cli, tmp_path):
    def run(text, *words):
        path = tmp_path / "arm.urdf"
        path.write_text(text)
        return cli("check", path, "--samples", 5, *words)

    return run


def test_a_sound_robot_passes_with_its_payload(cli):
    outcome = cli("check", "two_link", "--payload", 2, "--json")
    report = outcome.json
    assert (outcome.code, report["passed"], report["faults"], report["moving_mass"]) == (
        0,
        True,
        [],
        62,
    )
    assert [d["relative"] < 1e-13 for d in report["cross_check"]["differences"]] == [True] * 3


def test_a_link_that_the_parsers_read_differently_is_named(check):
    outcome = check(CHAIN.replace('ixz="0"', 'ixz="0 "', 1))
    assert (outcome.code, outcome.err) == (1, "")
    assert (
        "link 'link1' (line 3): the two parsers read its inertia tensor differently" in outcome.out
    )
    assert "'link2'" not in outcome.out and "DIFFER" in outcome.out


def without_inertial(text, name):
    start = text.index("<inertial>", text.index(f'<link name="{name}">'))
    return text[:start] + text[text.index("</link>", start) :]


FAULTS = [
    (
        without_inertial(without_inertial(CHAIN, "link1"), "link2"),
        1,
        "chain2",
        "no moving link has",
    ),
    (without_inertial(CHAIN, "link2"), 1, "link2", "forward dynamics is impossible"),
    (without_inertial(CHAIN, "link1"), 0, "link1", "moves but has no mass"),
    (CHAIN.replace('izz="0.005"', 'izz="0.5"', 1), 1, "link1", "impossible inertia"),
    (CHAIN.replace('effort="1000"', 'effort="0"', 1), 0, "joint1", "effort limit is zero"),
    (
        CHAIN.replace("revolute", "continuous", 1).replace("<limit", "<other", 1),
        *(0, "joint1", "no effort or velocity limit"),
    ),
]


@pytest.mark.parametrize(("text", "code", "name", "words"), FAULTS, ids=[f[3] for f in FAULTS])
def test_a_fault_is_listed_once_and_fails_the_check_if_serious(check, text, code, name, words):
    outcome = check(text, "--json")
    (fault,) = outcome.json["faults"]
    assert (outcome.code, outcome.err, fault["name"]) == (code, "", name)
    assert words in fault["problem"]
    assert check(text, "--strict").code == 1


def test_a_singular_mass_matrix_fails_even_where_every_link_has_mass(check):
    text = robots.chain(1).replace("0.01 0.02 0.05", "0 0 0.05").replace('izz="0.005"', 'izz="0"')
    outcome = check(text.replace('iyy="0.012"', 'iyy="0.01"').replace('ixy="0.001"', 'ixy="0"'))
    assert outcome.code == 1 and "joint 'joint1'" in outcome.out and "singular" in outcome.out


@robots.PINOCCHIO_4
def test_a_file_that_pinocchio_refuses_still_gets_its_faults_listed(check):
    outcome = check(CHAIN.replace('effort="1000"', 'effort="-1"', 1))
    assert outcome.code == 1
    assert "joint 'joint1' (line 4)" in outcome.out and "Pinocchio refuses" in outcome.out


def test_bad_input_exits_2_with_one_line(check):
    for outcome in (check(CHAIN[:-30]), check(CHAIN, "--samples", 0)):
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_a_command_that_sees_only_the_tree_of_a_closed_loop_says_so(cli):
    assert "'four_bar' has a closed loop" in cli("check", "four_bar").err
    assert "closed loop" not in cli("check", "two_link").err

"""`lexsweep talk` over a pipe and on a TTY."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from harness import build_argv, run_lexsweep, write_file

TRAINING_REQUESTS = [
    {"scene": ["cup"], "teach": "this is a cup"},
    {"scene": "bowl", "teach": "This is a bowl."},
]
CUP_REPLY = {"say": "here it is", "point": "cup"}
UNKNOWN_REPLY = {"say": "I don't know what that is", "point": None}


def send_requests(requests, *options, exit_code=0):
    lines = [request if isinstance(request, str) else json.dumps(request) for request in requests]
    process = run_lexsweep("talk", *options, input="\n".join(lines), exit_code=exit_code)
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_replies_to_teach_known_word_and_unknown_word():
    questions = [{"ask": "where is the cup?"}, {"ask": "where is the knife?"}]
    replies = send_requests([*TRAINING_REQUESTS, {"scene": ["knife", "bowl", "cup"]}, *questions])
    assert replies[0] == {"scene": ["cup"], "say": "OK"}
    assert replies[3:] == [CUP_REPLY, UNKNOWN_REPLY]


def test_reply_is_unknown_if_object_is_not_in_scene():
    assert send_requests([*TRAINING_REQUESTS, {"ask": "cup"}])[-1] == UNKNOWN_REPLY


def test_reply_is_unknown_if_objects_are_tied():
    ambiguous_request, ask = {"scene": "cup bowl", "teach": "cup"}, {"ask": "cup"}
    replies = send_requests([ambiguous_request, ask, {"scene": "cup knife", "teach": "cup"}, ask])
    assert replies[1::2] == [UNKNOWN_REPLY, CUP_REPLY]


def test_object_noise_selects_incorrect_object():
    send_requests(TRAINING_REQUESTS, "--save", "robot.json")
    question = {"scene": "cup bowl", "ask": "cup"}
    assert (
        send_requests([question], "--load", "robot.json", "--object-noise", 1)[0]["point"] == "bowl"
    )


def test_noise_is_determined_by_seed():
    def get_selected_objects(seed):
        questions = [{"scene": "cup bowl", "ask": "cup"}] * 40
        options = ["--load", "robot.json", "--speech-noise", 0.5, "--seed", seed]
        return [reply["point"] for reply in send_requests(questions, *options)]

    send_requests(TRAINING_REQUESTS, "--save", "robot.json")
    assert get_selected_objects(1) == get_selected_objects(1) != get_selected_objects(2)
    assert set(get_selected_objects(1)) == {"cup", "bowl", None}


def test_save_and_load_preserve_learner_state():
    extra_requests = [*TRAINING_REQUESTS, {"lexicon": True}]
    expected_reply = send_requests(
        [*TRAINING_REQUESTS * 5, {"save": "robot.json"}, *extra_requests]
    )[-1]
    assert [link["in_lexicon"] for link in expected_reply["lexicon"]] == [True, True]
    assert send_requests([{"load": "robot.json"}, *extra_requests])[-1] == expected_reply


@pytest.mark.parametrize(
    "old, new, expected_message",
    [
        ('"version": 1', '"version": 2', "unsupported robot file version 2"),
        ('"lexsweep robot"', '"other"', 'file format "other"; expected "lexsweep robot"'),
        ('"object": "cup"', '"object": "mug"', "unknown or repeated object 'mug'"),
        ('"name": "is"', '"name": "this"', "'this' is listed twice"),
        ('"in_lexicon": false', '"in_lexicon": true', "only a word's first link"),
        ('"uses": 2.0', '"uses": 1e300', "'uses' is out of range"),
        ('"uses"', '"used"', "key 'uses' not found"),
        ("]", "", "parse error at line"),
    ],
)
def test_corrupt_robot_file_is_rejected(old, new, expected_message):
    send_requests(TRAINING_REQUESTS, "--save", "robot.json")
    write_file(Path("robot.json").read_text().replace(old, new), "robot.json")
    stderr = run_lexsweep("talk", "--load", "robot.json", exit_code=2).stderr
    assert "robot.json" in stderr
    assert expected_message in stderr


@pytest.mark.parametrize(
    "request_, expected_message",
    [
        ("look cup", "not valid JSON"),
        ([], "expected an object"),
        ({"taech": "cup"}, "did you mean 'teach'"),
        ({"teach": 3}, "'teach' must be text"),
        ({"scene": ["red cup"]}, "without spaces"),
        ({"teach": "?"}, "no words"),
        ({"teach": "cup", "ask": "cup"}, "not both"),
        ({"load": "missing.json"}, "cannot read"),
        ({"save": "missing/robot.json"}, "cannot write"),
    ],
)
def test_invalid_request_returns_error_and_session_continues(request_, expected_message):
    replies = send_requests([TRAINING_REQUESTS[0], request_, {"ask": "cup"}], exit_code=2)
    assert expected_message in replies[1]["error"]
    assert replies[1]["line"] == 2
    assert replies[2] == CUP_REPLY


@pytest.mark.parametrize("option, value", [("--speech-noise", 20), ("--save", "missing/a.json")])
def test_invalid_option_is_rejected_at_startup(option, value):
    assert option in run_lexsweep("talk", option, value, exit_code=2).stderr


def test_replies_are_flushed_and_sigterm_saves_state():
    with subprocess.Popen(
        build_argv("talk", "--save", "robot.json"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as robot:
        print(json.dumps(TRAINING_REQUESTS[0]), file=robot.stdin, flush=True)
        assert json.loads(robot.stdout.readline())["say"] == "OK"
        robot.send_signal(signal.SIGTERM)
    assert (
        send_requests([{"scene": "cup", "ask": "cup"}], "--load", "robot.json")[0]["point"] == "cup"
    )


def test_tty_session_prints_prompts_and_plain_text():
    master_fd, slave_fd = pty.openpty()
    os.write(master_fd, b"cup\n/scene cup\nlook, cup!\nwhere is the cup?\n/lexicon\n/quit\n")
    process = subprocess.run(
        build_argv("talk"), stdin=slave_fd, capture_output=True, text=True, timeout=60, check=True
    )
    os.close(master_fd)
    os.close(slave_fd)
    assert "the table is empty" in process.stderr
    assert "you> robot> OK\nyou> robot> here it is (points at cup)\n" in process.stdout
    assert "(a guess)" in process.stdout

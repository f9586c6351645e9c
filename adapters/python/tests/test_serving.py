import collections
import io
import json
import subprocess
import sys
import types

import mdpconform
import numpy as np
import pytest

MODEL = {
    "gamma": 0.5,
    "states": 2,
    "actions": 2,
    "transitions": [[[[0, 1.0]]] * 2] * 2,
    "rewards": [[0.0, 0.0]] * 2,
}


def get_reply(result):
    request, reply_stream = json.dumps({"id": 1, "op": "solve", "model": MODEL}), io.StringIO()
    mdpconform.serve_table(lambda P, gamma: result, streams=([request], reply_stream))
    return json.loads(reply_stream.getvalue())


@pytest.mark.parametrize(
    ("values", "expected_values"),
    [
        ({1: 5.0, np.int64(0): 1.0}, [1, 5]),
        (types.MappingProxyType({1: 5.0, 0: 1.0}), [1, 5]),
        (collections.defaultdict(float, {1: 5.0}), [0, 5]),
        (np.ma.array([1.0, 5.0], mask=[0, 1]), [1, None]),
    ],
)
def test_labelled_values(values, expected_values):
    assert get_reply((values, None))["values"] == expected_values


def test_labelled_policy_rows():
    policy = [{1: 0.75, 0: 0.25}, {1: 1.0}]
    assert get_reply((None, policy))["policy"] == [[0.25, 0.75], [0, 1]]


def test_pandas_labels():
    pd = pytest.importorskip("pandas")
    policy = pd.DataFrame([[1, 0], [0.75, 0.25]], index=[1, 0], columns=[1, 0])
    reply = get_reply((pd.Series({1: 5.0, 0: 1.0}), policy))
    assert reply == {"id": 1, "values": [1, 5], "policy": [[0.25, 0.75], [0, 1]]}
    assert "duplicate state" in get_reply((pd.Series([1, 2, 3], [0, 1, 1]), None))["message"]
    assert "must return (values, policy)" in get_reply(policy)["message"]


def test_named_tuple_fields():
    result = collections.namedtuple("Result", "policy values")([0, 1], [2.0, 3.0])
    assert get_reply(result) == {"id": 1, "values": [2, 3], "policy": [0, 1]}


@pytest.mark.parametrize(
    ("result", "expected_message"),
    [
        (({0: 1.0}, None), "values has no entry for state 1"),
        (({0: 1.0, 1: 1.0, 2: 0.0}, None), "values has the state label 2, expected 0 to 1"),
        ((None, [{0: 1.0}, {"left": 1.0}]), "policy[1] has the action label 'left'"),
    ],
)
def test_invalid_labels(result, expected_message):
    reply = get_reply(result)
    assert reply["status"] == "error"
    assert expected_message in reply["message"]


@pytest.mark.parametrize(
    "keywords", [{"typo": 1}, {"accepts": {"typo": 1}}, {"op_claims": {"solve": {"typo": 1}}}]
)
def test_unknown_keys(keywords):
    with pytest.raises(TypeError, match="typo is not"):
        mdpconform.serve_dense(print, streams=([], io.StringIO()), **keywords)


def test_reference_handshake_keys():
    command = [mdpconform.program.find_program(), "serve"]
    handshake = json.loads(subprocess.check_output(command, input=b'{"id":0,"op":"hello"}\n'))
    omitted_keys = {
        "max_reward",
        "criterion",
        "chain_structure",
        "periodic",
        "regularizer",
        "temperature_min",
        "temperature_max",
        "policy_shape",
        "packed_transitions",
        "estimate",
        "learn",
    }
    assert {*handshake["accepts"], *omitted_keys} == set(mdpconform.serving.ACCEPTS_KEYS)
    assert set(handshake["claims"]) <= set(mdpconform.serving.CLAIM_KEYS)


def test_standalone_module(tmp_path):
    subprocess.run([mdpconform.program.find_program(), "adapters", "export", tmp_path], check=True)
    script = "import mdpconform; mdpconform.serve_table(lambda P, gamma: ({1: 2, 0: 1}, None))"
    request = json.dumps({"id": 1, "op": "solve", "model": MODEL}).encode()
    reply = subprocess.check_output(
        [sys.executable, "-ES", "-c", script], input=request, cwd=tmp_path
    )
    assert json.loads(reply)["values"] == [1, 2]

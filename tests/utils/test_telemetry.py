import json
import os
import subprocess
import sys

import pytest

DISABLED = {
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
# Prints the environment that a child process inherits after `import zoo`.
PROGRAM = """
import subprocess, sys
import zoo
assert not {"onnxruntime", "ray", "huggingface_hub"} & set(sys.modules)
subprocess.run([sys.executable, "-S", "-c", "import json, os; print(json.dumps(dict(os.environ)))"])
"""


@pytest.mark.parametrize(
    ("user_settings", "expected"),
    [
        ({}, DISABLED),
        ({"ORT_DISABLE_TELEMETRY": ""}, DISABLED),
        ({"RAY_USAGE_STATS_ENABLED": "1"}, DISABLED | {"RAY_USAGE_STATS_ENABLED": "1"}),
    ],
)
def test_importing_zoo_disables_telemetry_by_default(user_settings, expected):
    environment = {name: value for name, value in os.environ.items() if name not in DISABLED}
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM], env=environment | user_settings
    )
    assert {name: json.loads(output).get(name) for name in DISABLED} == expected

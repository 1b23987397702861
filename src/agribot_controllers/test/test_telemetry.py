import os
import subprocess
import sys

SCRIPT = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        sys.exit(print(os.environ.get("ORT_DISABLE_TELEMETRY")))

sys.addaudithook(watch)
from agribot_controllers.policy import open_session
open_session(b"")
"""


def test_onnx_runtime_is_told_not_to_send_usage_data_before_it_loads():
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True)
    assert done.stdout.strip() == b"1", done.stderr

"""Settings that TensorFlow reads when it is first imported. The user's own values are kept."""

import os

from zoo.utils.telemetry import TELEMETRY_DEFAULTS

ENVIRONMENT_DEFAULTS = {
    # oneDNN compiles and caches kernels for each new shape, and batch shapes vary.
    "TF_ENABLE_ONEDNN_OPTS": "0",
    # Reuse freed memory. Requesting it from the system again takes a third of each step.
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    **TELEMETRY_DEFAULTS,
}
os.environ.update(ENVIRONMENT_DEFAULTS | os.environ)

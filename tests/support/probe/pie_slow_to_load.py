"""A worker whose import outlasts any test."""

import time

time.sleep(600)

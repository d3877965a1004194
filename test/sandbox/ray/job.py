"""job.py NAME FILE: a job's entrypoint. It prints a line, and another as it succeeds, once FILE exists."""

import os
import sys
import time

name, finish = sys.argv[1:]

print(f"{name} has started", flush=True)
while not os.path.exists(finish):
    time.sleep(0.05)
print(f"{name} has finished")

import os

# A rule that crashes fails the test, in this process and in those that it starts.
os.environ["MIGRATOR_DEBUG"] = "1"

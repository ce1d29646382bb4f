"""What a scheduled task runs. Installed tasks name this module, so it cannot move."""

from ccs.launchers.job import run_packed

if __name__ == "__main__":
    run_packed("ccs")

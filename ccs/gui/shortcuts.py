"""What a Windows shortcut runs. Installed shortcuts name this module, so it cannot move."""

from ccs.launchers.job import run_packed

if __name__ == "__main__":
    run_packed("ccs.gui")

"""What every feature uses: the workspace, plans, guards, and the one way to apply a plan."""

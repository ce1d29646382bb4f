"""Has the system start ccs: the agent's service, the hook's command and the window's shortcut."""

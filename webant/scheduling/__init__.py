"""Running rules unattended: the workspace, its secrets, launches and schedules."""

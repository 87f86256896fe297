"""What the plugin knows of each session and turn."""

"""What several scenarios have in common. These files hold no scenario."""

"""The cuts and the words that several rules have in common. These files hold no rule."""

"""What every layer needs and no layer owns: errors, text for people, files, processes."""

"""Works out what a tool call would delete or write. It runs nothing."""

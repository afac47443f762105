"""Other projects' tests, taken from their installed packages. Each runs in a process of its own."""

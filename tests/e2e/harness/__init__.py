"""What the end-to-end tests share: running the tool, starting targets, finding runtimes."""

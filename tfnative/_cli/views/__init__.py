"""What `show` says of each kind of file: a summary, and that summary as lines."""

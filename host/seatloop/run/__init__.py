"""A run: a board at work, the reference beside it, and the files that they leave."""

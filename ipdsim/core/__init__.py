"""What every layer builds on. Nothing here imports from the layers above."""

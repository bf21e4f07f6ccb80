"""What is to be played, as frozen values that hold no running state."""

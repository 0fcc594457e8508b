"""What the convolutional networks share in training. It needs PyTorch."""

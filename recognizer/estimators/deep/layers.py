"""Building blocks of the networks."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(nn.Module):
    """A convolution with batch normalisation. Its weights are a matrix, as Muon wants them."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, size: int = 3) -> None:
        super().__init__()
        self.size, self.stride, fan = size, stride, size * size * inputs
        self.matrix = nn.Parameter(torch.randn(outputs, fan) / math.sqrt(fan))
        self.norm = nn.BatchNorm2d(outputs)

    def weights(self) -> Tensor:
        return self.matrix

    def forward(self, x: Tensor) -> Tensor:
        weights = (
            self.weights().view(len(self.matrix), self.size, self.size, -1).permute(0, 3, 1, 2)
        )
        return self.norm(functional.conv2d(x, weights, None, self.stride, self.size // 2))


class ResidualStage(nn.Module):
    """Halves the resolution, and applies one residual block."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.down = Convolution(inputs, outputs, 2)
        self.first, self.second = Convolution(outputs, outputs), Convolution(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = self.down(x).relu_()
        return (x + self.second(self.first(x).relu_())).relu_()


class Dense(nn.Module):
    """A residual block of a perceptron."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(self.norm(x)).relu())

"""A small U-Net (Ronneberger and others, 2015), whose deepest level also sees the whole frame."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ....recognizer.estimators.deep.layers import Convolution, Dense, ResidualStage
from ....recognizer.extraction.learnt.network import STRIDE


class WhitenedStem(Convolution):
    """The first layer, preconditioned to heed fine detail and colour before plain brightness.

    A faint stripe is a hundredth of a frame's light, and would drown in the noise of the updates.
    """

    def __init__(self) -> None:
        super().__init__(4, 16, 2, size=5)
        taps = torch.arange(5.0) + 0.5
        waves = functional.normalize(torch.cos(torch.outer(torch.arange(5), taps) * torch.pi / 5))
        basis = torch.kron(waves, waves)  # the discrete cosine transform's
        gains = 0.06 + torch.hypot(*torch.meshgrid(*[torch.arange(5.0)] * 2, indexing="ij")) / 3
        detail = basis.T @ (gains.clamp(max=1).reshape(-1, 1) * basis)
        grey = torch.tensor([1.0, 1, 1, 0]) / 3**0.5
        self.whitening = torch.kron(detail, torch.eye(4) - 0.7 * torch.outer(grey, grey))

    def weights(self) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.matrix @ self.whitening


class StripeNetwork(nn.Module):
    """From `network_input`s (B, H, W, 4) to the cells (B, 4, H/2, W/2) and a presence each."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.quarter = WhitenedStem(), Convolution(16, 32, 2)
        self.down = nn.ModuleList(ResidualStage(*each) for each in ((32, 32), (32, 48), (48, 80)))
        self.wide = Convolution(80, 80)
        self.gather, self.whole = nn.Linear(2 * (48 + 80), 96), Dense(96)
        self.spread, self.out_presence = nn.Linear(96, 80), nn.Linear(96, 1)
        pairs = (80, 48), (48, 32), (32, 32)
        self.up = nn.ModuleList(Convolution(*each) for each in pairs)
        self.merge, self.out = Convolution(32, 16), nn.Conv2d(16, 4 * STRIDE**2, 1)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.get_parameter("bias").copy_(torch.tensor([-5.0] * 4 + [1.2] * 4 + [0.0] * 8))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        x = image.to(torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32)
        levels = [self.quarter(self.stem(x.permute(0, 3, 1, 2) / 64).relu_()).relu_()]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        x = levels.pop()
        x = (x + self.wide(x)).relu_()
        pooled = [
            pool for each in (levels[-1], x) for pool in (each.amax((2, 3)), each.mean((2, 3)))
        ]
        whole = self.whole(self.gather(torch.cat(pooled, 1) / 4))
        x = (x + self.spread(whole)[:, :, None, None]).relu_()
        for up in self.up:
            x = (levels.pop() + functional.interpolate(up(x), scale_factor=2)).relu_()
        cells = functional.pixel_shuffle(self.out(self.merge(x).relu_()), STRIDE)
        return cells.float(), self.out_presence(whole).float()

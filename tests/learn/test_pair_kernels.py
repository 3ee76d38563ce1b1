import pytest
import torch

from tangled.core.pair_layers import layer_shapes
from tangled.learn.pair_stack import compiled_stack, plain_stack


def random_weights(shapes):
    return {name: (torch.randn(s) / s[1] ** 0.5).requires_grad_() for name, s in shapes.items()}


@pytest.mark.parametrize(
    ("width", "depth", "spins", "spread"), [(4, 3, 9, 1), (6, 2, 17, 1), (1, 1, 2, 1), (4, 1, 5, 4)]
)
def test_the_compiled_stack_and_its_gradients_equal_the_plain_one(width, depth, spins, spread):
    torch.manual_seed(width)
    layers = [random_weights(layer_shapes(width, 3)) for _ in range(depth)]
    ends = random_weights({"odd": (width, 6), "even": (width, 2), "out": (5, width)})
    inputs = *(spread * torch.randn(k, 3, spins, spins) for k in (6, 2)), torch.randn(3, 3, spins)
    pulls = [torch.randn(k, 3, spins, spins) for k in (5, width)]
    weights = [weight for each in (*layers, ends) for weight in each.values()]

    def results(stack):
        outputs = stack(layers, ends, *inputs)
        return *outputs, *torch.autograd.grad(outputs, weights, pulls)

    for ours, plain in zip(results(compiled_stack), results(plain_stack), strict=True):
        assert (ours - plain).norm() <= 1e-3 * plain.norm()

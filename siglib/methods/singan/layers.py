"""The two layers of the GANs, with second derivatives written out.

The critic's gradient penalty differentiates a gradient. torch does that for a convolution with a kernel as large as
the image, one group at a time, and for a normalisation in dozens of passes over memory. These take a few.

A tensor is (1, GANs x channels, height, width). Each GAN is one group of a convolution and shares nothing.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

SLOPE = 0.2
EPSILON = 1e-5
aten = torch.ops.aten


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    """Keeps the size. The number of groups follows from the shapes."""
    result: Tensor = _Convolve.apply(x, weight)  # type: ignore[no-untyped-call]
    return result


def normalise_and_rectify(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """Batch normalisation over the one image, as SinGAN has it in training and in sampling, then LeakyReLU."""
    result: Tensor = _Normalise.apply(x, scale, shift)  # type: ignore[no-untyped-call]
    return result


def _packed(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.padding, ctx.groups = weight.shape[-1] // 2, x.shape[1] // weight.shape[1]
        return _packed(functional.conv2d(x, weight, padding=ctx.padding, groups=ctx.groups))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        gradient = _packed(gradient)
        if torch.is_grad_enabled():  # for the penalty, which needs the input's gradient alone
            return _packed(functional.conv_transpose2d(gradient, weight, padding=ctx.padding, groups=ctx.groups)), None
        geometry = ([1, 1], [ctx.padding] * 2, [1, 1], False, [0, 0], ctx.groups)
        by_x, by_weight, _ = aten.convolution_backward(
            gradient, x, weight, None, *geometry, [*ctx.needs_input_grad, False]
        )
        return by_x, by_weight


def _through_norm(gradient: Tensor, x: Tensor, scale: Tensor, mean: Tensor, inverse: Tensor) -> tuple[Tensor, ...]:
    """The gradients by x, scale and shift. `inverse` is 1 / deviation."""
    arguments = (_packed(gradient), x, scale, None, None, mean, inverse, True, EPSILON, [True] * 3)
    return tuple(aten.native_batch_norm_backward(*arguments))


def _through_rectifier(gradient: Tensor, y: Tensor) -> Tensor:
    result: Tensor = aten.leaky_relu_backward(gradient, y, SLOPE, True)
    return result


class _Normalise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
        y, mean, inverse = torch.native_batch_norm(x, scale, shift, None, None, True, 0.0, EPSILON)
        ctx.save_for_backward(x, scale, functional.leaky_relu_(y, SLOPE), mean, inverse)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, y, mean, inverse = ctx.saved_tensors
        if torch.is_grad_enabled():
            by_x = _NormaliseGradient.apply(gradient, x, scale, y.detach(), mean, inverse)  # type: ignore[no-untyped-call]
            return by_x, None, None
        return _through_norm(_through_rectifier(gradient, y), x, scale, mean, inverse)


class _NormaliseGradient(torch.autograd.Function):
    """J t, where J is the normalisation's Jacobian, which is symmetric, and t the gradient behind the rectifier.

    With z the normalised x and means over the image, the derivative of <u, J t> by x is
    -(mean(u J t) z + mean(u z) J t + mean(t z) J u) / deviation.
    """

    @staticmethod
    def forward(
        ctx: Any, gradient: Tensor, x: Tensor, scale: Tensor, y: Tensor, mean: Tensor, inverse: Tensor
    ) -> Tensor:
        jt, sum_tz, _ = _through_norm(_through_rectifier(gradient, y), x, scale, mean, inverse)
        ctx.save_for_backward(x, scale, y, mean, inverse, jt, sum_tz)
        return jt

    @staticmethod
    def backward(ctx: Any, u: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, y, mean, inverse, jt, sum_tz = ctx.saved_tensors
        ju, sum_uz, _ = _through_norm(u, x, scale, mean, inverse)
        # With a mean of 0 and a deviation of 1, the gradient by the scale is a sum of products in one pass.
        plain = (torch.zeros_like(mean), torch.ones_like(mean), True, EPSILON, [False, True, False])
        sum_ujt = aten.native_batch_norm_backward(_packed(u), jt, scale, None, None, *plain)[1]
        factor = -inverse / x[0, 0].numel()
        of_x = factor * sum_ujt * inverse
        constant, of_x, of_jt, of_ju = torch.stack([-of_x * mean, of_x, factor * sum_uz, factor * sum_tz]).to(x.dtype)[
            :, None, :, None, None
        ]
        by_x = (x * of_x).add_(constant).addcmul_(jt, of_jt).addcmul_(ju, of_ju)
        return _through_rectifier(ju, y), by_x, sum_ujt / scale, None, None, None
